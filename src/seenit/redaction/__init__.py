"""Remove secrets and personal data from text, and keep what diagnosis needs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from seenit.redaction.rules import PERSONAL, SECRET_NAME, SECRETS, Rule

PLACEHOLDER = re.compile(r"\[REDACTED:([a-z_]+)\]")
# Neither database stores NUL or half a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NAME = re.compile(rf"{SECRET_NAME}|authorization|bearer|cookie", re.IGNORECASE)
_LOW_RISK = {"email", "phone"}
_RULES = (*SECRETS, *PERSONAL)
_HINTS = tuple({hint for rule in _RULES for hint in rule.hints})


class Risk(StrEnum):
    NONE = "none"
    LOW = "low"
    HIGH = "high"


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    count: int
    risk: Risk


@dataclass(frozen=True, slots=True)
class Redaction:
    text: str
    findings: tuple[Finding, ...]
    risk: Risk


def redact(text: str, *, keep_contacts: bool = False) -> Redaction:
    """Replace each secret with `[REDACTED:kind]`, so that a rotated secret leaves the same text behind.

    `keep_contacts` leaves emails and phone numbers, for text that was written on purpose.
    """
    return _summary(*_replaced(text, keep_contacts))


def already_redacted(text: str) -> Redaction:
    """What an earlier redaction removed from this text."""
    return _summary(text, PLACEHOLDER.findall(text))


def names_a_secret(text: str) -> bool:
    return bool(_NAME.search(text))


def without_secrets(text: str) -> str:
    return _replaced(text, keep_contacts=True)[0]


def data_without_secrets(value: Any, key: str = "") -> Any:
    """Redact JSON-like data. A value is judged together with its key, as in `password: ...`."""
    if isinstance(value, Mapping):
        return {without_secrets(str(name)): data_without_secrets(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [data_without_secrets(item, key) for item in value]
    if isinstance(value, str | int) and value != "" and without_secrets(f'{key}="x"') != f'{key}="x"':
        return value if isinstance(value, bool) else "[REDACTED:password]"
    return without_secrets(value) if isinstance(value, str) else value


def _replaced(text: str, keep_contacts: bool) -> tuple[str, list[str]]:
    text = _UNSTORABLE.sub("\ufffd", text)
    rules = _rules_for(tuple(filter(text.lower().__contains__, _HINTS)), keep_contacts)
    pieces: list[str] = []
    kinds: list[str] = []
    position = 0
    for start, _, end, kind in sorted(_spans(text, rules)):
        if start >= position:
            # Lines stay where they were, so a caller can pair them with the original's.
            pieces += [text[position:start], f"[REDACTED:{kind}]"]
            kinds.append(kind)
        pieces.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join(pieces) + text[position:], kinds


@lru_cache(maxsize=1_024)
def _rules_for(hints: tuple[str, ...], keep_contacts: bool) -> Sequence[Rule]:
    """The rules that could match a text which holds these hints."""
    return [
        rule
        for rule in _RULES
        if (not rule.hints or {*hints} & {*rule.hints}) and not (keep_contacts and rule.kind in _LOW_RISK)
    ]


def _spans(text: str, rules: Sequence[Rule]) -> Iterator[tuple[int, int, int, str]]:
    """Every rule reads the original, so that one removal cannot hide the next secret from its rule."""
    for order, rule in enumerate(rules):
        for match in rule.pattern.finditer(text):
            start, end = match.span(match.lastindex or 0)
            # A bracket that closes around the assignment is not part of the secret.
            end -= text[end - 1] == ")" and "(" not in text[start:end] and not text.startswith(("'", '"', "@"), end)
            if (
                start < end
                and not _is_placeholder(text, start, end)
                and not _is_in_placeholder(text, match.start())
                and rule.accepts(match)
            ):
                yield start, order, end, rule.kind


def _is_placeholder(text: str, start: int, end: int) -> bool:
    return bool(PLACEHOLDER.fullmatch(text[start:end].rstrip(",;.)")))


def _is_in_placeholder(text: str, position: int) -> bool:
    return bool(re.search(r"\[REDACTED:\w*$", text[max(0, position - 30) : position]))


def _summary(text: str, kinds: list[str]) -> Redaction:
    findings = tuple(
        Finding(kind, count, Risk.LOW if kind in _LOW_RISK else Risk.HIGH) for kind, count in Counter(kinds).items()
    )
    risks = {finding.risk for finding in findings}
    return Redaction(text, findings, next((risk for risk in (Risk.HIGH, Risk.LOW) if risk in risks), Risk.NONE))
