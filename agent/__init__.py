"""The loop, the prompt, model access, permissions and delivery."""
