from dataclasses import dataclass, field

from agent.policy import Autonomy
from agent.settings import Role


@dataclass(slots=True)
class Profile:
    """How the assistant thinks and acts in one thread. It starts from the settings, and each pack may adjust it."""

    autonomy: Autonomy
    recall_chars: int
    steps: int
    role: Role = "agent"
    model: str = ""  # in place of the role's own
    budget: float | None = None  # dollars for the whole thread

    # The system prompt, from stable to less so. A change here costs the provider's cache of the whole history.
    instructions: list[str] = field(default_factory=list)
    index: list[str] = field(default_factory=list)
    memory: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # these ride in the newest message only
    advice: dict[str, str] = field(default_factory=dict)  # by tool: a hint for while that tool is at hand

    packs: set[str] = field(default_factory=set)  # whose tools are offered directly
    only: set[str] | None = None  # if set, the names of the only packs and tools that may be used
    grants: set[tuple[str, str]] = field(default_factory=set)  # (tool, scope)
    remembers: bool = True  # if not, neither core memory nor recall enters the prompt
    planning: bool = False  # nothing but reads and the plan itself may run
