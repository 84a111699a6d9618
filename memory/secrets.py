import json
import re
from collections.abc import Iterable
from urllib.parse import quote

MASK = "[secret]"
ANY_MASK = re.compile(r"\[secret( [0-9a-f]+)?\]")
SHORTEST = 8  # masking anything shorter would eat ordinary words


class Secrets:
    """The keys and passwords that this process knows, so that it can keep them out of all that it writes."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}  # by spelling, the longest first

    def learn(self, secrets: Iterable[str], mask: str = MASK) -> None:
        """A secret keeps the mask that it was first given."""
        masks = {form: mask for secret in secrets if len(secret) >= SHORTEST for form in spellings(secret)}
        self._masks = dict(sorted((masks | self._masks).items(), key=lambda pair: -len(pair[0])))

    def mask(self, text: str) -> str:
        for form, mask in self._masks.items():
            text = text.replace(form, mask)
        return text


def spellings(secret: str) -> set[str]:
    """A secret as it stands in plain text, in a URL and in JSON."""
    return {secret, quote(secret, safe=""), json.dumps(secret)[1:-1]}
