"""A scenario is a small shop, with the ways in which it departs from health. Times are minutes ago."""

import re
from dataclasses import dataclass, field

SERVICES = ("web", "checkout", "payments", "search", "postgres")
FIRST_FINDINGS = 5


@dataclass(frozen=True)
class Rollout:
    ago: int
    image_tag: str = "1.8.0"
    env: dict[str, str] = field(default_factory=dict)
    limits: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Lines:
    """A record that is logged `count` times, evenly, from `ago` until now. `{n}` is a number that varies."""

    text: str
    ago: int
    count: int
    level: str = "ERROR"


@dataclass(frozen=True)
class Trouble:
    """What departs from health in one service."""

    ago: int = 25
    rollout: Rollout | None = None
    crash: tuple[str, int] | None = None
    """The reason and exit code of a crash loop."""
    last_words: str = ""
    """What a crashed container logged. Only the pod's previous log has it."""
    waiting: tuple[str, str] | None = None
    unschedulable: str = ""
    cannot_create: str = ""
    is_unready: bool = False
    node_condition: tuple[str, str, str] | None = None
    events: tuple[tuple[str, str], ...] = ()
    logs: tuple[Lines, ...] = ()
    metrics: dict[str, float] = field(default_factory=dict)
    """The level that each of `prometheus.USUAL` moves to."""


@dataclass(frozen=True)
class Scenario:
    name: str
    question: str
    deciding: tuple[str, ...] = ()
    """Habits that must each match the text of one of the first five findings."""
    cause: tuple[str, ...] = ()
    """Habits that a correct statement of the root cause all match. Both kinds ignore case."""
    troubles: dict[str, Trouble] = field(default_factory=dict)
    commits: tuple[tuple[int, str, str], ...] = ()
    """Each one's age, file and subject."""
    is_healthy: bool = False
    earlier_cause: str | None = None
    earlier_fix: str | None = None

    def is_decided_by(self, findings: list[str]) -> bool:
        first = findings[:FIRST_FINDINGS]
        return all(any(re.search(pattern, text, re.IGNORECASE) for text in first) for pattern in self.deciding)

    def is_explained_by(self, root_cause: str) -> bool:
        return all(re.search(pattern, root_cause, re.IGNORECASE) for pattern in self.cause)
