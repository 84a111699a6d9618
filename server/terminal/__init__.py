"""Terminal chat. It is a client of the API, so it works the same beside a running server."""

import re


def inert(text: str) -> str:
    """Control characters in a mail or a page must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
