"""Several machines on one PostgreSQL. This package is loaded only when FAMULUS_DATABASE_URL is set."""
