"""A moment as people type it: a duration from now, or a date or time on this machine's clock."""

from datetime import UTC, datetime, timedelta

from seenit.errors import InputError
from seenit.support.regex import regex

_UNITS = {
    "seconds": "s sec secs second seconds",
    "minutes": "m min mins minute minutes",
    "hours": "h hr hrs hour hours",
    "days": "d day days",
    "weeks": "w week weeks",
}
_DURATION = regex(r"(\d{1,6}(?:\.\d+)?) ?([a-z]+)")


def moment_from(text: str, now: datetime, *, is_ahead: bool) -> datetime:
    found = _DURATION.fullmatch(text.strip().lower())
    unit = found and next((unit for unit, names in _UNITS.items() if found[2] in names.split()), None)
    try:
        if found and unit:
            return now + timedelta(**{unit: float(found[1])}) * (1 if is_ahead else -1)
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError("Give a duration such as 30m, 2h or 3d, or a time such as 2031-03-10T08:15.") from None
