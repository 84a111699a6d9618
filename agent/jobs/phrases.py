"""Finds the parts of a time as people type it. Every word must be accounted for, so that none is silently ignored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import time
from itertools import pairwise

from memory.faults import Fault

DAY = 86400
UNITS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": DAY,
    "w|wks?|weeks?": 7 * DAY,
    "fortnights?": 14 * DAY,
}
WEEKDAY = "mon(?:day)?|tue(?:s(?:day)?)?|wed(?:nesday)?|thu(?:r(?:s(?:day)?)?)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?"
MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|"
    "nov(?:ember)?|dec(?:ember)?"
)
PARTS_OF_DAY = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
_HOURS_OF = {
    "": range(24),
    "morning": range(12),
    "afternoon": range(12, 20),
    "evening": (*range(12, 24), 0),
    "night": (*range(12, 24), *range(7)),
}
ORDINALS = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "last": -1}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLINGS = {
    r"[,;!?]|\.(?!\d)|o['’]?clock\b|\bfrom now\b|\blater\b": " ",
    r"@": " at ",
    r"(?<=\d)t(?=\d\d:)": " ",
    r"(?<![a-z])([ap]) m\b": r"\1m",
    r"\b(\d\d?)([0-5]\d)(?= ?[ap]m\b)": r"\1:\2",
    r"\b(?:a )?half[ -](?:an? )?hour\b": "30 minutes",
    r"\b(?:a )?quarter of an hour\b": "15 minutes",
    r"(?<=[a-z])/(?=[a-z])": " ",
    **{rf"\b{word}\b": str(number) for number, word in enumerate(_NUMBERS.split(), 1)},
    **{rf"\b{word}[ -](\d)\b": rf"{tens}\g<1>" for tens, word in enumerate(_TENS.split(), 2)},
    **{rf"\b{word}\b": f"{tens}0" for tens, word in enumerate(_TENS.split(), 2)},
    r"\ban?\b(?= +(?:sec|min|hour|hr|day|week|fortnight|month|year))": "1",
    r"\bonce (?:1|per|every)\b": "every",
    r"\b(\d+) (hour|day)s? and a half\b": r"\1.5 \2s",
    r"\b(\d+) and a half\b": r"\1.5",
    r"\beach\b": "every",
    r"\bfirst(?= of (?:the|every|next) month)": "1st",
    r"\bend of (?:the|this) month\b": "last day of the month",
    r"\bevery ?day\b|\bdaily\b": "every day",
    r"\bnightly\b": "every night",
    r"\b(hour|week|fortnight|month|year)ly\b": r"every \1",
    r"\bannually\b": "every year",
    r"\bevery (?:other|second(?= \w*(?:day|week|month)(?! of)))\b": "every 2",
    r"\bthe weekend\b": "this weekend",
    r"\bthis (morning|afternoon|evening)\b": r"today \1",
    r"\b(?:week|work|working|business) ?day(s?)\b": r"monday-friday\1",
    r"\bweekend(s?)\b": r"saturday-sunday\1",
    r"\btonight\b": "today night",
    r"\btmrw?\b|\btomm?orr?ow\b": "tomorrow",
    r"\b(?:12 )?(?:noon|midday)\b": "12pm",
    r"\b12 midnight\b": "midnight",
}
_UNIT = "|".join(UNITS)
_AMOUNT = rf"(\d+(?:\.\d+)?) ?({_UNIT})(?![a-z])"
_CLOCK = r"\d{1,2}(?:[:.]\d\d(?::00)?)? ?(?:[ap]m)?"
_LENGTH = rf"(\d+(?:\.\d+)? ?|every |next )({_UNIT}|months?|years?)(?![a-z])"
# Small words that mean something else here: "for 5 days", "Friday after next", "in 10:30", "at 17h", "on 12.10".
_MISPLACED = rf".\bfor\b|(?<!\bday )\bafter (?!{_LENGTH})|\bin (?!the |{_LENGTH})|\bat {_AMOUNT}|\bon \d+\.\d+(?![\d.])"
_DAY_OR_TIME = rf"(\b(?:{WEEKDAY})s?\b|\d(?:st|nd|rd|th))|\d ?[ap]m|:\d\d|midnight"
FILLER = {"at", "on", "in", "the", "of", "and", "&", "this", "coming", "every", "next", "after", "around", "for"}


class Unreadable(Fault):
    """These words are not a time at all, where a plain Fault is a time that needs correcting."""

    def __init__(self, text: str) -> None:
        super().__init__(
            f'I cannot read {text[:80]!r} as a time. Try "in 5m", "Thursday at 3pm", "12 March 14:00", "every 1h", '
            '"weekdays at 9am", "daily at 8am until Friday", "monthly on the 1st" or cron, as in "0 9 * * 1-5".'
        )


@dataclass
class Phrase:
    repeats: bool = False
    next: bool = False
    seconds: float = 0  # a length of time: how far ahead, or how often
    months: int = 0
    days_ahead: int | None = None
    weekdays: list[int] = field(default_factory=list)  # Monday is 0
    nth: int = 0  # which such weekday of the month; -1 is the last
    days: list[int] = field(default_factory=list)  # of the month; -1 is the last
    month: int = 0
    year: int = 0
    times: list[time] = field(default_factory=list)
    midnight: bool = False
    part_of_day: str = ""
    between: tuple[time, time] | None = None
    elapsed: bool = False  # the length is in hours or less, which a clock change does not stretch
    assumed: str = ""

    def spills(self, clock: time) -> bool:
        """Midnight on a day, or the small hours of its night, come at that day's end."""
        return (self.midnight and clock == time(0)) or (self.part_of_day in ("evening", "night") and clock.hour < 12)


def read(text: str) -> Phrase:
    rest = " ".join(text.lower().split())
    for spelling, plain in _SPELLINGS.items():
        rest = re.sub(spelling, plain, rest)
    rest = " ".join(rest.split())
    words = rest.split()
    order = "".join("d" if match[1] else "t" for match in re.finditer(_DAY_OR_TIME, rest))
    if re.search(rf"\bthe sun\b|{_MISPLACED}", rest) or re.search("dt+d+t|td+t+d", order):  # a time for each day
        raise Unreadable(text)
    phrase = Phrase(repeats="every" in words, next="next" in words)

    def take(pattern: str) -> Iterator[re.Match[str]]:
        nonlocal rest
        found = re.compile(rf"(?<![a-z\d:.])(?:{pattern})(?![a-z\d:])")
        matches, rest = found.finditer(rest), found.sub("|", rest)
        return matches

    dates = [(match[1], int(match[2]), match[3]) for match in take(r"(\d{4})[-/](\d\d?)[-/](\d\d?)")]
    slashed = list(take(r"\d{1,2}/\d{1,2}(?:/\d{2,4})?|\d{1,2}\.\d{1,2}\.\d{2,4}"))
    for match in take(rf"(\d\d?)(?:st|nd|rd|th)? (?:of )?({MONTH})(?! \d\d?(?:st|nd|rd|th))(?: (\d{{4}}))?"):
        dates.append((match[3], _index(MONTH, match[2]) + 1, match[1]))
    for match in take(rf"({MONTH}) (?:the )?(\d\d?)(?:st|nd|rd|th)?(?: (\d{{4}}))?"):
        dates.append((match[3], _index(MONTH, match[1]) + 1, match[2]))
    for year, phrase.month, day in dates:
        phrase.year, phrase.days = int(year or 0), [int(day)]
    for match in take(rf"({'|'.join(ORDINALS)}) (day|{WEEKDAY}) of (?:the |every )?month"):
        if match[2] == "day":
            phrase.days.append(ORDINALS[match[1]])
        else:
            phrase.nth, phrase.weekdays = ORDINALS[match[1]], [_index(WEEKDAY, match[2])]
    phrase.days += [int(match[1]) for match in take(r"(\d\d?)(?:st|nd|rd|th)(?: of (?:the|every) month)?")]
    starts = re.search(rf"\bfrom (?:{WEEKDAY})\b(?! ?[-–]| to | through | thru )", rest)
    for match in take(rf"(?:from )?({WEEKDAY})(?:(?: ?[-–] ?| to | through | thru )({WEEKDAY}))?(s)?"):
        first, last = _index(WEEKDAY, match[1]), _index(WEEKDAY, match[2] or match[1])
        phrase.weekdays += [(first + n) % 7 for n in range((last - first) % 7 + 1)]
        plural = match[3] and (match[2] or match[1]).endswith("day")
        phrase.repeats |= bool(plural or (match[2] and not {"this", "next"} & {*words}))
    relative = [2 if match[1] else int("tomorrow" in match[0]) for match in take("today|(day after )?tomorrow")]
    phrase.days_ahead = relative[0] if relative else None
    for match in take(rf"({'|'.join(PARTS_OF_DAY)})(s)?"):
        if phrase.part_of_day not in ("", match[1]):
            raise Unreadable(text)
        phrase.part_of_day, phrase.repeats = match[1], phrase.repeats or bool(match[2])

    if not _one_length(rest, phrase.repeats):
        raise Unreadable(text)
    phrase.elapsed = any(_unit(unit) < DAY for _, unit in re.findall(_AMOUNT, rest))
    for match in take(rf"(?:{_AMOUNT} ?)+(?<! )"):
        phrase.seconds += sum(float(amount) * _unit(unit) for amount, unit in re.findall(_AMOUNT, match[0]))
    phrase.seconds += sum(_unit(match[1]) for match in take(rf"(?:every|next) ({_UNIT})"))
    for match in take(r"(\d+|every|next) (month|year)s?"):
        phrase.months += (int(match[1]) if match[1].isdecimal() else 1) * (12 if match[2] == "year" else 1)
    for match in take(r"every (\d+)(?= \|)"):  # as in "every other Friday"
        if not phrase.weekdays:
            raise Unreadable(text)
        phrase.seconds += int(match[1]) * 7 * DAY
    if starts and phrase.repeats and (phrase.seconds or 1) % (7 * DAY):  # "daily from Monday" is not "on Mondays"
        raise Unreadable(text)

    windows = list(take(rf"(?:from|between) ({_CLOCK}) ?(?:to|and|until|till?|-|–) ?({_CLOCK})(?<! )"))
    phrase.midnight = bool(list(take("midnight")))
    spoken = list(take(rf"(half|quarter) (past|to) ({_CLOCK})(?<! )"))
    bare = re.search(r"(?<!\bat )(?<!around )(?<!and )(?<![\d:.])\d+(?![\d:.]| ?[ap]m)", rest)  # a count, not an hour
    clocks = [match[0] for match in take(rf"{_CLOCK}(?<! )")]
    if bare or len(dates) > 1 or len(relative) > 1 or {*rest.replace("|", " ").split()} - FILLER or "|" not in rest:
        raise Unreadable(text)
    if slashed:
        raise Fault(f'{slashed[0][0]} could be day or month first; name the month, as in "12 March".')
    phrase.times = [_clock(clock, phrase.part_of_day) for clock in clocks] + [time(0)] * phrase.midnight
    for match in spoken:
        hour = _clock(match[3], phrase.part_of_day).hour
        minutes = hour * 60 + (30 if match[1] == "half" else 15) * (1 if match[2] == "past" else -1)
        phrase.times.append(time(*divmod(minutes % 1440, 60)))
    for match in windows:
        phrase.between = _clock(match[1], ""), _clock(match[2], "")
    if any(each.hour not in _HOURS_OF[phrase.part_of_day] for each in phrase.times):
        raise Unreadable(text)
    if not phrase.part_of_day and (unmarked := [c for c in clocks if re.fullmatch(r"(?:[7-9]|1[01])[:.]\d\d", c)]):
        phrase.assumed = f"I took {unmarked[0]} to be in the morning."
    return phrase


def _one_length(text: str, repeats: bool) -> bool:
    """Whether the lengths of time add up to one, as "1 hour and 5 minutes" do, and it says how often if it repeats."""
    lengths = list(re.finditer(_LENGTH, text))
    for first, second in pairwise(lengths):
        joints = ("", " ", " and ") if first[1][0].isdecimal() else (" and ",)
        if text[first.end() : second.start()] not in joints or _size(first[2]) <= _size(second[2]):
            return False
    return not (repeats and lengths) or bool(re.search(rf"every (?:{_LENGTH}|{re.escape(lengths[0][2])}\b)", text))


def _size(unit: str) -> int:
    return 365 * DAY if unit.startswith("year") else 30 * DAY if unit.startswith("month") else _unit(unit)


def _clock(text: str, part_of_day: str) -> time:
    digits = re.findall(r"\d+", text)
    hour, minute = int(digits[0]), int(digits[1]) if digits[1:] else 0
    half = text[-2:] if text.endswith("m") else ""
    if hour > (12 if half else 23) or minute > 59:
        raise Fault(f"{text} is not a time of day.")
    plain = hour > 12 or text.startswith("0")
    if not half and not plain:
        if part_of_day:
            half = "am" if hour % 12 < {"morning": 12, "evening": 1, "night": 5}.get(part_of_day, 0) else "pm"
        elif hour < 7 or not digits[1:]:
            raise Fault(f"{text} could be morning or evening; say {text}am or {text}pm.")
    return time(hour % 12 + 12 * (half == "pm") if half else hour, minute)


def _index(patterns: str, word: str) -> int:
    return next(index for index, pattern in enumerate(patterns.split("|")) if re.fullmatch(pattern, word))


def _unit(word: str) -> int:
    return next(seconds for pattern, seconds in UNITS.items() if re.fullmatch(pattern, word))
