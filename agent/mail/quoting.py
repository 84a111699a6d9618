"""Parts what a mail's sender wrote from what they quoted or forwarded. It goes by shape, so in any language."""

import re
from collections.abc import Sequence

_INVISIBLE = re.compile(r"[\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")  # right-to-left mail is full of them
_QUOTED = re.compile(r"\s*>")
# As in "---- Forwarded message ----". Some phones go on with the old mail's From on the same line.
_RULE = re.compile(r"-{2,} ?(?:&nbsp;)?[^\W\d][^|]{2,200}?-{2,}(?: ?\w{1,12} ?[:：].*)?|_{20,}")
_FIELD = re.compile(r"\**([^\W\d][\w .-]{0,24}?) ?\**[:：]\**(?!//)\s*\S")
_FROM = re.compile(
    r"from|von|de|da|van|od|från|fra|от|від|lähettäjä|kimden|差出人|发件人|寄件者|보낸 ?사람", re.IGNORECASE
)
_FORWARD = re.compile(r"(?:fwd?|wg|tr|rv|enc|doorst|vb|pd|转发|轉寄|転送) ?[:：]", re.IGNORECASE)
_BRACKETED = re.compile(r"@[\w.-]+ ?[>)\]]")  # an address as a mail program writes it
_COLON = (":", "：")
KNOWN_CHARS, KNOWN_LINES = 200_000, 2000


def split_quote(text: str, subject: str = "") -> tuple[str, str]:
    """The sender's own words, and the rest. Every line lands in one of the two; in doubt, in the rest."""
    written = text.splitlines()
    lines = [_visible(line) for line in written]
    end = next((index for index in range(len(lines)) if _opens_history(lines, index)), len(lines))
    quoted = set(range(end, len(lines)))
    for index, line in enumerate(lines[:end]):
        if _QUOTED.match(line) or (line.strip() and index - 1 in quoted):  # a wrapped quote loses its mark
            quoted.add(index)
    for index in [index for index in quoted if index - 1 not in quoted]:
        quoted.update(_attribution(lines, index, forward=index == end))
    if not quoted and _FORWARD.match(subject):
        return "", text.strip()
    own = "\n".join(line for index, line in enumerate(written) if index not in quoted)
    return own.strip(), "\n".join(written[index] for index in sorted(quoted)).strip()


def repeats(quote: str, earlier: Sequence[str]) -> bool:
    """Whether a quote says nothing but what those texts said, however it was wrapped and marked up."""
    known = _words(" ".join(earlier)[:KNOWN_CHARS])
    whole = _visible(quote).replace("<\n", "<")  # Gmail wraps its attribution within the address's brackets
    lines = [line for line in whole.splitlines() if line.strip() and not _is_frame(line)]
    one_kind = len({bool(_QUOTED.match(line)) for line in lines}) == 1  # else a bare line may be the sender's answer
    return one_kind and len(lines) <= KNOWN_LINES and all(_words(line) in known for line in lines)


def _visible(text: str) -> str:
    """French sets a no-break space before a colon."""
    return re.sub("[\u00a0\u202f]", " ", _INVISIBLE.sub("", text))


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text), ""])


def _is_frame(line: str) -> bool:
    """Whether a mail program may have written this line around a quote."""
    line = line.lstrip("> ").strip()[:400]
    return bool(_BRACKETED.search(line) or line.endswith(_COLON) or _FIELD.match(line) or _RULE.fullmatch(line))


def _opens_history(lines: list[str], index: int) -> bool:
    """Whether everything from here on is another mail, whose lines bear no mark."""
    line = lines[index].strip()[:400]
    if not line or _QUOTED.match(line):
        return False
    if _RULE.fullmatch(line):
        return True
    following = [later.strip()[:400] for later in lines[index + 1 : index + 8] if later.strip()]
    if (field := _FIELD.match(line)) and following and _FIELD.match(following[0]):
        return bool(_FROM.fullmatch(field[1]) or ("@" in line and any(map(_FIELD.match, following[1:2]))))
    wrapped = " ".join(lines[max(index - 1, 0) : index + 1])[-400:]
    attributes = line.endswith(_COLON) and _BRACKETED.search(wrapped) and re.search(r"\d[:.]\d\d", wrapped)
    return bool(attributes and following and not _QUOTED.match(following[0]))


def _attribution(lines: list[str], start: int, *, forward: bool) -> range:
    """The line or two above a quote that say who wrote it, and when."""
    last = start - 1
    while last >= 0 and not lines[last].strip():
        last -= 1
    if last < 0:
        return range(0)
    line, above = lines[last].strip(), lines[last - 1].strip() if last else ""
    if forward and lines[start].strip().endswith(_COLON):  # the attribution itself opened the history
        return range(last, start) if last == start - 1 and _dated(line) else range(0)
    if not line.endswith(_COLON) or line.startswith("/"):
        return range(0)
    if _dated(line):
        return range(last, start)
    return range(last - 1, start) if _dated(above) else range(last, start) if "@" in line else range(0)


def _dated(line: str) -> bool:
    return not line.startswith("/") and bool(
        re.search(r"\d[:./-]\d\d", line) and re.search(r"\d{4}|\d[./]\d+[./]\d", line)
    )
