"""Makes outsiders' words and links safe to publish."""

import re
import unicodedata
from urllib.parse import quote, urlsplit, urlunsplit

from memory.faults import Fault
from tools.fetching import destination

LINK_CHARS = 500
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|dclid|msclkid|igshid|mc_[ce]id|ref|ref_src|guccounter|guce_\w+)(=|$)")
_HIDDEN = ("Cc", "Cf", "Co", "Cs", "Cn")
_TAME = str.maketrans("<>[]`＠＃", "‹›()'@#")  # X takes the wide signs for the narrow ones
_DOT = "\u2024"  # reads as a full stop, but no client makes a link of a name that holds it


def plain(text: str, longest: int) -> str:
    """One line in which no client finds a link, a mention, a tag or a command to tap."""
    shown = (char for char in text[: longest * 10] if char.isspace() or unicodedata.category(char) not in _HIDDEN)
    text = unicodedata.normalize("NFC", "".join(shown)).translate(_TAME)
    text = re.sub(r"(?<=\w)@(?=\w)", " at ", text).replace("@", "")
    text = re.sub(r"[#$]+(?=[^\W\d])|#+(?=\d+[^\W\d])", "", text)  # tags, but not prices
    text = " ".join(word for word in text.split() if "://" not in word)
    text = re.sub(r"(?<![^\W_])/(?=\w)", "/ ", text)  # Telegram sends a /command at a tap
    text = re.sub(r"\.(?=[^\W\d][^\s.,]|\d+\.\d+\.\d)", _DOT, text)  # host names and IP addresses
    return shorten(text, longest)


def shorten(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1].rsplit(' ', 1)[0]}…"


def escaped(text: str) -> str:
    """A `plain` line, for Markdown and for Discord."""
    text = re.sub(r"[\\*_~|#&$]", r"\\\g<0>", text)
    return re.sub(r"^(\d*)((?<=\d)[.)](?!\S)|(?<!\d)[-+=:])", r"\1\\\2", text)


def clean_link(url: str) -> str:
    """A web address with no tracking, that cannot break out of any markup; "" for anything else."""
    try:
        host, parts = destination(url.strip())[0], urlsplit(url.strip())
        query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair.lower()))
        rest = (quote(part, safe="/?&=%:+,@") for part in (parts.path, query, parts.fragment))
        link = urlunsplit((parts.scheme, f"{host}:{parts.port}" if parts.port else host, *rest))
    except (Fault, ValueError):
        return ""
    return link if re.fullmatch(r"[a-z0-9.-]+", host) and "@" not in parts.netloc and len(link) <= LINK_CHARS else ""
