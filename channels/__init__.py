"""Listeners and senders. Each folder is one channel, built like a pack."""
