"""Model access. Each transport yields OpenAI's stream chunks, and everything above that is written once."""
