"""What the assistant can do. `from tools import tool` is all that a tool of your own needs."""

from agent.context import Context, Result
from agent.policy import Risk
from agent.tool import tool
from memory.faults import Fault

__all__ = ["Context", "Fault", "Result", "Risk", "tool"]
