"""One file to a subject, each with a `router`."""
