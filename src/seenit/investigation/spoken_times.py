"""Times as people say them, such as "since 03:30", "3 hours ago" and "yesterday"."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from seenit.support.regex import regex

UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
AFTER = timedelta(minutes=10)
"""How long a window goes on after the moment that it is about."""
_BEFORE = timedelta(minutes=50)

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: number for number, word in enumerate(_NUMBERS, 1)}
_VAGUE_COUNTS = {"half an": 0.5, "couple of": 3, "few": 5, "an": 1, "a": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# For each: how many days back it is, and the hours after that day's midnight at which it starts and ends.
_DAYS = {
    "yesterday morning": (1, 0, 12),
    "yesterday afternoon": (1, 12, 18),
    "yesterday evening": (1, 17, 24),
    "yesterday": (1, 0, 24),
    "last night": (1, 18, 32),
    "overnight": (1, 18, 32),
    "this morning": (0, 0, 12),
    "this afternoon": (0, 12, 18),
    "this evening": (0, 17, 24),
    "today": (0, 0, 24),
}

_COUNT = rf"(?P<count>\d{{1,4}}(?:\.\d+)?|(?:{'|'.join([*_COUNTS, *_VAGUE_COUNTS])})(?= ))"
_UNIT = r"(?P<unit>min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|(?<=\d)[mhdw])\b"
_CLOCK = r"(?:(?:1[0-2]|0?[1-9])(?::[0-5]\d)? ?[ap]m|(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?|noon|midnight)"
_ZONE = r"(?: ?(?P<utc>utc|gmt|z))?\b"
_DAY_NAME = rf"(?:{'|'.join([*_DAYS, *_WEEKDAYS])}|20\d\d-\d\d-\d\d)"

# After "for", the unit must be a word of its own, because 500m is also an amount of CPU.
_LAST = regex(rf"\b(?:last|past|for(?: about| over| almost)?(?= (?:[\d.]+|[a-z]+) )) (?:{_COUNT} ?)?{_UNIT}")
_AGO = regex(rf"(?<![\w.]){_COUNT} ?{_UNIT} ago\b")
_DAY = regex(rf"(?<!than )(?<!every )(?<!compared to )(?<!compared with )(?<![\w/-])({_DAY_NAME})(?:\b|(?=t\d))")
_AT = regex(
    rf"(?:^|\b(?:since|at|around|about|from|after|between|{_DAY_NAME})[ t])(?P<first>{_CLOCK})"
    rf"(?:(?: and | to | until | ?[-\N{{EN DASH}}] ?)(?P<last>{_CLOCK}))?{_ZONE}"
)
_ONLY_A_TIME = regex(rf"(?:(?:{_DAY_NAME}|{_CLOCK}|at|utc|gmt) ?){{1,4}}")
_SINCE = regex(rf"\bsince\b|\b(?:from|after) (?:{_CLOCK}|{_DAY_NAME})")
_IS_OVER = regex(r"\b(?:was|were|did|happened|went|had)\b")
_GOES_ON = regex(r"\b(?:since|start\w*|began|is|are|has|have|now|still|fine|ok|okay|worked|working)\b")


@dataclass(frozen=True, slots=True)
class _Said:
    """A moment, and the span around it that the words may mean."""

    moment: datetime
    start: datetime
    end: datetime
    is_range: bool = False


def moment_in(text: str, now: datetime, zone: tzinfo) -> datetime | None:
    """For a text that is a time and nothing else."""
    text = text.strip().lower()
    said = _said(text, now, zone) if _ONLY_A_TIME.fullmatch(text) or _AGO.fullmatch(text) else None
    return said.moment if said else None


def length_in(question: str) -> timedelta | None:
    """The length in "the last 3 hours" or "for 20 minutes"."""
    found = _LAST.search(question.lower())
    return _length(found) if found else None


def span_in(question: str, now: datetime, zone: tzinfo) -> tuple[datetime, datetime] | None:
    """It runs until now, unless the question gives both ends or speaks only of the past."""
    text = question.lower()
    said = _said(text, now, zone)
    if said and said.is_range:
        return said.start, min(said.end, now)
    if said and _SINCE.search(text):
        return said.moment, now
    if length := length_in(text):
        return now - length, now
    if not said:
        return None
    return said.start, min(said.end, now) if _IS_OVER.search(text) and not _GOES_ON.search(text) else now


def _said(text: str, now: datetime, zone: tzinfo) -> _Said | None:
    """None also for a time that has not come yet."""
    clock, day_name = _AT.search(text), _DAY.search(text)
    if not clock and (ago := _AGO.search(text)):
        moment, slack = now - _length(ago), max(_length(ago) / 6, AFTER)
        return _Said(moment, moment - slack, moment + slack)
    zone = UTC if clock and clock["utc"] else zone
    today = now.astimezone(zone).date()
    try:
        day, first_hour, last_hour = _day(day_name[1], today) if day_name else (today, 0, 24)
    except ValueError:  # There is no such date.
        return None

    def on_the_day(since_midnight: timedelta) -> datetime:
        return (datetime.combine(day, time(), zone) + since_midnight).astimezone(UTC)

    if clock:
        first = _since_midnight(clock["first"])
        if last_hour > 24 and first < timedelta(hours=12):  # Last night's small hours are today's.
            first += timedelta(days=1)
        if not day_name and on_the_day(first) > now:
            day -= timedelta(days=1)
        moment = on_the_day(first)
        if clock["last"]:
            length = (_since_midnight(clock["last"]) - first) % timedelta(days=1)
            said = _Said(moment, moment, on_the_day(first + (length or AFTER)), is_range=True)
        else:
            said = _Said(moment, moment - _BEFORE, moment + AFTER)
    elif day_name:
        moment = on_the_day(timedelta(hours=first_hour))
        said = _Said(moment, moment, on_the_day(timedelta(hours=last_hour)))
    else:
        return None
    return said if said.moment < now else None


def _day(name: str, today: date) -> tuple[date, int, int]:
    if name in _DAYS:
        back, first_hour, last_hour = _DAYS[name]
        return today - timedelta(days=back), first_hour, last_hour
    if name in _WEEKDAYS:
        return today - timedelta(days=(today.weekday() - _WEEKDAYS.index(name)) % 7), 0, 24
    return date.fromisoformat(name), 0, 24


def _since_midnight(clock: str) -> timedelta:
    from dateutil.parser import parse

    read = parse({"noon": "12:00", "midnight": "00:00"}.get(clock, clock))
    return timedelta(hours=read.hour, minutes=read.minute, seconds=read.second)


def _length(found: re.Match[str]) -> timedelta:
    count = found["count"] or "1"
    number = _COUNTS.get(count) or _VAGUE_COUNTS.get(count) or float(count) or 1
    return timedelta(seconds=number * UNITS[found["unit"][0]])
