"""The time in a record that another program wrote."""

from datetime import UTC, datetime, tzinfo

from pydantic import TypeAdapter, ValidationError

_MOMENT = TypeAdapter(datetime)
_LATEST_MILLISECOND = 10**13


def moment_of(value: object, zone: tzinfo | None) -> datetime | None:
    """From RFC 3339, or a count of seconds or smaller units since 1970. A time with no offset is in `zone`."""
    if isinstance(value, int) and _LATEST_MILLISECOND < value < _LATEST_MILLISECOND * 10**6:
        value = value // (1_000 if value < _LATEST_MILLISECOND * 1_000 else 1_000_000)
    try:
        moment = _MOMENT.validate_python(value)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValidationError, ValueError, OverflowError):
        return None
