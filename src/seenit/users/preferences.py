"""The one place that answers what a user prefers, and what to suggest that they adopt."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from zoneinfo import ZoneInfo

from seenit.errors import InputError
from seenit.memories.model import Memory
from seenit.users.profile import Document, flattened, updated, zone_named

Source = Literal["session", "profile", "conversation", "habit", "default", "model"]
DEFAULTS = {
    "report_format": "detailed",
    "include_troubleshooting_steps": True,
    "preferred_timezone": "UTC",
    "auto_approve_simple_plans": True,
}
_STRONG = 0.75
_BRIEF = ("executive", "concise", "brief", "summary", "short")


@dataclass(frozen=True, slots=True)
class Preferences:
    user: str
    values: dict[str, Any]
    """Each setting by its own name, such as `report_format` or `default_model`."""
    sources: dict[str, Source]

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    @property
    def zone(self) -> ZoneInfo:
        return zone_named(self.values["preferred_timezone"])

    @property
    def is_executive(self) -> bool:
        """Several keys can ask for a brief report. The one from the strongest source decides."""
        order = ["session", "profile", "conversation", "habit", "default"]
        keys = [
            key
            for key in ("report_format", "communication_style", "executive_summary_only", "brief_updates_only")
            if key in self.values
        ]
        value = self.values[min(keys, key=lambda key: order.index(self.sources[key]))]
        return value if isinstance(value, bool) else any(word in str(value).lower() for word in _BRIEF)


@dataclass(frozen=True, slots=True)
class Suggestion:
    id: str
    key: str
    value: Any
    source: Source
    reason: str


def suggestion(key: str, value: Any, source: Source, reason: str) -> Suggestion:
    return Suggestion(
        hashlib.sha256(json.dumps([key, value], sort_keys=True).encode()).hexdigest()[:8], key, value, source, reason
    )


def resolve(
    user: str, overrides: Document, profile: Document, spoken: Sequence[Suggestion], habits: Document
) -> Preferences:
    layers: list[tuple[Source, Mapping[str, Any]]] = [
        ("default", DEFAULTS),
        ("habit", {one.key: one.value for one in from_habits(habits)}),
        ("conversation", {one.key: one.value for one in spoken}),
        ("profile", dict(flattened(profile))),
        ("session", dict(flattened(overrides))),
    ]
    values = {key: value for _, layer in layers for key, value in layer.items()}
    return Preferences(user, values, {key: source for source, layer in layers for key in layer})


def default_preferences() -> Preferences:
    """For a report that nobody in particular reads."""
    return resolve("", {}, {}, (), {})


def from_habits(habits: Document) -> Iterator[Suggestion]:
    drift, cost = habits.get("preference_drift"), habits.get("cost_sensitivity")
    favourite = next((name for name, share in habits.get("format_affinity", {}).items() if share >= _STRONG), None)
    if drift and drift["confidence"] >= 0.6:
        yield suggestion(
            "report_format",
            drift["toward"],
            "habit",
            f"You have moved from {drift['from']} to {drift['toward']} results.",
        )
    elif favourite:
        yield suggestion("report_format", favourite, "habit", f"Most results that you accept are {favourite}.")
    if cost and cost["level"] == "high":
        yield suggestion(
            "budget_range", {"max": cost["limit"]}, "habit", f"You seldom accept a cost over {cost['limit']:g}."
        )


def from_conversation(stated: Sequence[Memory]) -> list[Suggestion]:
    """`stated` is oldest first. A wish about one subject is kept apart, so that it does not apply to all."""
    found: dict[str, Suggestion] = {}
    for memory in stated:
        data = memory.data or {}
        value = dict(data["preference_value"])
        subject = value.pop("for", None)
        try:
            wishes = dict(flattened(updated({}, value)))
        except InputError:
            continue
        if subject:
            wishes = {"by_subject": {subject: wishes}}
        for key, wish in wishes.items():
            earlier = found[key].value if key in found else None
            if key == "by_subject" and earlier:
                wish = earlier | {subject: earlier.get(subject, {}) | wish[subject]}
            elif key == "channels" and earlier:
                wish = list(dict.fromkeys([*earlier, *wish]))
            found[key] = suggestion(key, wish, "conversation", f'You said: "{data["context"]}"')
    return list(found.values())
