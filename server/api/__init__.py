"""The HTTP API. Each file in routes/ adds its `router`."""
