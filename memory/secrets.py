import json
from collections.abc import Iterable
from urllib.parse import quote

MASK = "[secret]"
SHORTEST = 8  # masking anything shorter would eat ordinary words


class Secrets:
    """The keys and passwords that this process knows, so that it can keep them out of all that it writes."""

    def __init__(self) -> None:
        self._forms: list[str] = []

    def learn(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if len(secret) >= SHORTEST for form in spellings(secret)}
        self._forms = sorted({*self._forms, *forms}, key=len, reverse=True)

    def mask(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, MASK)
        return text


def spellings(secret: str) -> set[str]:
    """A secret as it stands in plain text, in a URL and in JSON."""
    return {secret, quote(secret, safe=""), json.dumps(secret)[1:-1]}
