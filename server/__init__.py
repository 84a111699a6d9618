"""Settings, wiring, the command line and the HTTP API."""
