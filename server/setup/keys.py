"""Knows a key by its looks, for one that is pasted in the wrong place."""

import re

from memory.secrets import MASK

# Keys whose shape says whose they are.
SHAPES = {
    "ANTHROPIC_API_KEY": r"sk-ant-",
    "OPENROUTER_API_KEY": r"sk-or-",
    "OPENAI_API_KEY": r"sk-(proj|svcacct)-",
    "TELEGRAM_BOT_TOKEN": r"\d+:[\w-]{30}",
    "AGENTMAIL_API_KEY": r"am_",
}
# Certainly a key, and no model's name.
PLAIN_KEY = re.compile(r"\b(sk|am|ak)[-_][\w-]{12,}|\b\d+:[\w-]{30,}|[A-Za-z0-9]{24,}", re.ASCII)
_LONG_AND_MIXED = r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w+=-]{16,}+(?![\w.+-]*@)"
_ANY_KEY = re.compile(f"{PLAIN_KEY.pattern}|{_LONG_AND_MIXED}", re.ASCII)


def without_keys(text: str) -> str:
    return _ANY_KEY.sub(MASK, text)


def holds_key(text: str) -> bool:
    return bool(_ANY_KEY.search(text))


def belongs_to(key: str) -> str | None:
    return next((name for name, shape in SHAPES.items() if re.match(shape, key)), None)
