"""Lets a client of OpenAI's chat API talk to the assistant."""
