"""Each function takes an answer as people type it, and returns its value or raises a Fault that does not repeat it."""

import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from os.path import exists, expanduser
from pathlib import Path
from unicodedata import combining, normalize
from zoneinfo import available_timezones

from memory.faults import Fault
from server.setup.keys import PLAIN_KEY, holds_key

Parse = Callable[[str], str]
PERSONALITIES = {"plain": "Plain: brief, friendly and direct", "sardonic": "Sardonic: as useful, with a dry wit"}
AGENT_FOLDERS = "agents"
_SENTENCE = re.compile(r"[@,:/]|^(i'm|i’m|i|my|call|it's|hi|hello|what|what's|why|how)\s", re.IGNORECASE)


def name(text: str) -> str:
    if holds_key(text) or _SENTENCE.search(text) or len(text.split()) > 5 or len(text) > 80:
        raise Fault("Just the name, please.")
    return text


def email(text: str) -> str:
    if not (match := re.fullmatch(r"<?([^\s@<>,]+@[^\s@<>,.]+(\.[^\s@<>,.]+)+)>?", text)):
        raise Fault("An email address looks like name@example.org.")
    return match[1].lower()


def zone(text: str) -> str:
    unaccented = "".join(letter for letter in normalize("NFD", text) if not combining(letter))
    wanted = unaccented.replace(" ", "_").lower()
    found = [each for each in available_timezones() if wanted in (each.lower(), each.lower().rpartition("/")[2])]
    # Etc/GMT+2 is two hours behind, and EST and MST have no summer time, which nobody means.
    if not found or re.search(r"gmt[+-]|^[em]st$", wanted):
        raise Fault("Name a zone such as Europe/Lisbon, or its city, such as New York.")
    return min(found, key=lambda each: (each.lower() != wanted, not each.startswith("US/"), each))


def phone(text: str) -> str:
    if not re.fullmatch(r"\+[0-9]{7,15}", number := re.sub(r"[\s().-]", "", text)):
        raise Fault("Write the number with its country code, as in +12025550123.")
    return number


def address(text: str) -> str:
    if PLAIN_KEY.match(text) or not re.fullmatch(r"https?://[^/\s]+\S*", text):
        raise Fault("An address starts with http:// or https://.")
    return text


def model_name(text: str) -> str:
    if PLAIN_KEY.search(text) or " " in text:
        raise Fault("A model's name is one word, as the server lists it.")
    return text


def path(text: str) -> str:
    """A terminal quotes or escapes the path of a file that is dragged into it."""
    if text.lower() == AGENT_FOLDERS:
        return AGENT_FOLDERS
    spellings = [text]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(text)))
    for spelling in map(expanduser, spellings):
        if exists(spelling):  # noqa: PTH110  (which never raises)
            return str(Path(spelling).absolute())
    raise Fault("There is no such file or folder.")


def yes_or_no(text: str) -> str:
    if text.lower() in ("y", "yes", "yeah", "yep", "sure", "ok"):
        return "yes"
    if text.lower() in ("n", "no", "nope", "later"):
        return "no"
    raise Fault("Yes or no, please.")


def one_of(options: Mapping[str, str]) -> Parse:
    def parse(text: str) -> str:
        for number, (option, label) in enumerate(options.items(), 1):
            if text.lower() in (str(number), option, label.partition(":")[0].lower()):
                return option
        raise Fault(f"Pick a number from 1 to {len(options)}.")

    return parse


# All that the model may fill in, with the words for each.
DETAILS: dict[str, tuple[str, Parse]] = {
    "OWNER_NAME": ("Your name", name),
    "OWNER_EMAIL": ("Your email", email),
    "OWNER_TIMEZONE": ("Your time zone", zone),
    "OWNER_PHONE": ("Your phone number", phone),
    "AGENT_NAME": ("My name", name),
    "AGENT_PROFILE": ("My manner", one_of(PERSONALITIES)),
}
