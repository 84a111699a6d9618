"""Turns text in any script into the terms that the index holds."""

import re
import unicodedata

from Stemmer import Stemmer  # type: ignore[import-not-found]

from memory.recall.vocabulary import ENGLISH, IRREGULAR, NOT_ENGLISH, STOP_WORDS

__all__ = ["STOP_WORDS", "fold", "is_foreign", "is_grammar", "terms", "words"]

LONGEST_TERM = 64
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc\uac00-\ud7af\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
# These three are compiled on first use, because their wide ranges would slow every start.
_WORD = rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
_IS_UNSPACED = f"[{_UNSPACED}]"
_GRAMMAR = "[\u3041-\u309f的了是吗呢吧我你在什么哪]+"  # particles and endings
_ASCII_WORD = re.compile("[a-z0-9]+")
_STEMMERS = {"GREEK": "greek", "CYRILLIC": "russian", "ARABIC": "arabic", "DEVANAGARI": "hindi"}


def fold(text: str) -> str:
    """Without case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def words(text: str) -> list[str]:
    folded = fold(text)
    return _ASCII_WORD.findall(folded) if folded.isascii() else re.findall(_WORD, folded)


def terms(text: str) -> list[str]:
    found: list[str] = []
    english = Stemmer("english", 0)
    for word in words(text):
        if word in STOP_WORDS:
            continue
        if word.isascii():
            found.append(english.stemWord(IRREGULAR.get(word, word[:LONGEST_TERM])))
        elif re.match(_IS_UNSPACED, word):
            found += _pieces(word)
        else:
            script = unicodedata.name(word[0], "").partition(" ")[0]
            found.append(Stemmer(_STEMMERS.get(script, "english"), 0).stemWord(word[:LONGEST_TERM]) or word)
    return found


def _pieces(run: str) -> list[str]:
    """A script that sets no spaces is indexed by each pair of characters, and by each ideograph."""
    pairs = [run[place : place + 2] for place in range(len(run) - 1)] or [run]
    return [*pairs, *(character for character in re.findall(f"[{_HAN}]", run) if not is_grammar(character))]


def is_grammar(term: str) -> bool:
    return not term.isascii() and bool(re.fullmatch(_GRAMMAR, term))


def is_foreign(text: str) -> bool:
    """Whether it shows more signs of another language than of English."""
    return sum((word in NOT_ENGLISH or not word.isascii()) - (word in ENGLISH) for word in words(text)) > 0
