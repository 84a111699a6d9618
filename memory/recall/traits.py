"""What a passage is like, whatever is asked."""

import re

from memory.recall.terms import words
from memory.recall.vocabulary import PLEASANTRIES, SMALL_TALK, STOP_WORDS, WEEKDAYS

_PATTERNS = {
    "asks": r"[?？][^.!。！]*$",
    "only_asks": r"^(?:[^.!。！\n]|\.\w)*[?？]\s*$",
    "first_person": r"(?i)\b(?:i|we)\b|我|私",
    "possessive": r"(?i)\b(?:my|our)\b",
    "second_person": r"(?i)\byour?\b",
    "addresses": r"(?:, |\b(?i:hey|hi|thanks|congrats|wow|yeah|sure) )[A-Z]\w+ ?(?:[.!?,:-]|$)|^[A-Z]\w+[,!]",
    "past": rf"(?i)\b(?:yesterday|ago|recently|last (?:night|week|weekend|month|year|summer|{'|'.join(WEEKDAYS)}))\b",
    "timely": r"(?i)\b(?:today|tonight|tomorrow|next|soon|since|lately|"
    r"(?:day|week|weekend|month|year)s?|(?:19|20)\d\d)\b",
    "deed": r"(?i)\b(?:i|we)(?:'ve| have)? (?:\w+ly |just |also |even )?"
    r"(?:\w+ed|went|got|took|made|had|been|bought|met|saw)\b",
    "number": r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b",
    "name": r"[a-z] [A-Z][a-z]+ ?[\w.]|[\"“]\w",
}
BITS = {name: 1 << place for place, name in enumerate([*_PATTERNS, "empty"])}
HOLLOW = BITS["only_asks"] | BITS["empty"]  # such a passage tells nothing
_SEARCHES = [(re.compile(pattern).search, BITS[name]) for name, pattern in _PATTERNS.items()]


def traits(text: str) -> int:
    return sum(bit for search, bit in _SEARCHES if search(text)) + BITS["empty"] * is_small_talk(text)


def is_small_talk(text: str) -> bool:
    """A greeting or an acknowledgement, and no more."""
    said = set(words(text)) if len(text) < 80 else {text}
    return not said or (bool(said & PLEASANTRIES or said & SMALL_TALK) and not said - STOP_WORDS - SMALL_TALK)
