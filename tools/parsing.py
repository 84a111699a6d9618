"""Small readers of what people and models write."""

import json
import re
from typing import Any

from pydantic import ValidationError


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")


def object_in(answer: str) -> dict[str, Any]:
    """Models wrap JSON in fences and remarks. Empty if there is none."""
    answer = answer.rpartition("</think>")[2]
    try:
        found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))[0]
    except (ValueError, RecursionError):
        return {}
    return found


def what_is_wrong(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'its value'} is wrong ({fault['msg']})"
