"""Lines for the prompt's index, which must stay short however much there is to name."""

from collections.abc import Sequence


def short_list(names: Sequence[str], room: int) -> str:
    for count, name in enumerate(names):
        if (room := room - len(name) - 2) < 0:
            return ", ".join([*names[:count], f"and {len(names) - count} more"])
    return ", ".join(names)
