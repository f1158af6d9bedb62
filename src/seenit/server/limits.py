"""Limits on how much each caller may send, and how fast."""

import math
import time

from seenit.settings import Settings

_MOST_BUCKETS = 10_000


def largest_body(settings: Settings) -> int:
    return int(settings.max_body_mb * 1_000_000)


class Rates:
    """For each caller, a token bucket that holds a minute's allowance."""

    def __init__(self, per_minute: int) -> None:
        self._most = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def seconds_to_wait(self, who: str) -> int:
        allowance = self._allowance(who, time.monotonic())
        return math.ceil((1 - allowance) * 60 / self._most) if allowance < 1 else 0

    def spend(self, who: str, amount: float = 1) -> None:
        """A batch may overdraw the allowance, and its sender then waits for longer."""
        allowance = self._allowance(who, now := time.monotonic())
        self._buckets.pop(who, None)
        self._buckets[who] = (allowance - amount, now)
        if len(self._buckets) > _MOST_BUCKETS:
            del self._buckets[next(iter(self._buckets))]

    def _allowance(self, who: str, now: float) -> float:
        allowance, since = self._buckets.get(who, (self._most, now))
        return min(self._most, allowance + (now - since) * self._most / 60)
