"""Stored text, made safe to show."""

from seenit.support.regex import regex

# Control characters but tab and line feed, and the marks that reorder text.
_ACTIVE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))
