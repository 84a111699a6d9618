"""The commands that steer a conversation and show the assistant's state."""

from agent.assistant import Assistant
from agent.pack import Pack
from tools.packs.chat import conversation, help, state


def build(assistant: Assistant) -> Pack:
    parts = (help, conversation, state)
    return Pack("chat", commands=[command for part in parts for command in part.commands(assistant)])
