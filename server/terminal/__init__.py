"""Terminal chat. It is a client of the API, so it works the same beside a running server."""
