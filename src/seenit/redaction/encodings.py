"""Look through terminal codes, URL-encoding, backslash escapes, HTML entities and base64."""

import base64
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from seenit.support.regex import regex

_ESCAPE = regex(
    r"""%(?:25){0,3}[0-7][0-9A-Fa-f]|\\{1,16}+(?:["'/nrt]|u00[0-7][0-9A-Fa-f]|x[0-7][0-9A-Fa-f])"""
    r"|&(?:amp;){0,3}(?:quot|apos|lt|gt|amp|#\d{2,3}|#[xX][0-7][0-9A-Fa-f]);"
)
# Logs and clipboards spell the escape character in many ways, or drop it.
_TERMINAL_CODE = regex(
    r"(?:\x1b|\^\[|\\{1,16}+(?:u001[bB]|x1[bB]|033|e)|#033|[\u241b\ufffd])(?:\[[0-9;:?]{0,40}+[A-Za-z]|\(B)"
    r"|\[\d[0-9;]{0,20}+m(?!s?\])"
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Decoded(NamedTuple):
    text: str
    ends: list[int]
    """Where each decoded character ends in `text`."""
    shifts: list[int]
    """How much longer the original is up to there."""

    def in_original(self, position: int) -> int:
        passed = bisect_right(self.ends, position)
        return position + (self.shifts[passed - 1] if passed else 0)


class Uncoloured(NamedTuple):
    text: str
    places: list[int]
    """Where in `text` each code stood."""
    shifts: list[int]
    """The total length of the first n codes, from n = 0."""

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        """The codes around the span stay outside it."""
        return start + self.shifts[bisect_right(self.places, start)], end + self.shifts[bisect_left(self.places, end)]


def uncoloured(text: str) -> Uncoloured | None:
    """The text as a terminal shows it. None if it has no terminal codes."""
    if "[" not in text:
        return None
    places: list[int] = []
    shifts = [0]
    for code in _TERMINAL_CODE.finditer(text):
        places.append(code.start() - shifts[-1])
        shifts.append(shifts[-1] + len(code[0]))
    return Uncoloured(_TERMINAL_CODE.sub("", text), places, shifts) if places else None


def unescaped(text: str) -> Decoded | None:
    """None if the text has no escapes."""
    if "%" not in text and "\\" not in text and "&" not in text:
        return None
    ends: list[int] = []
    shifts: list[int] = []

    def character(match: re.Match[str]) -> str:
        shifts.append((shifts[-1] if shifts else 0) + len(match[0]) - 1)
        ends.append(match.end() - shifts[-1])
        return _character(match[0])

    decoded = _ESCAPE.sub(character, text)
    return Decoded(decoded, ends, shifts) if ends else None


def _character(escape: str) -> str:
    if escape.startswith("&"):
        import html

        return html.unescape(re.sub(r"^&(?:amp;)*(?=.)", "&", escape))[:1] or " "
    code = escape.lstrip("\\")
    return _CONTROLS.get(code, code) if len(code) == 1 else chr(int(code[-2:], 16))


def from_base64(encoded: str) -> str:
    """Empty unless it decodes to text."""
    encoded = encoded.rstrip("=")
    try:
        decoded = base64.b64decode(encoded + "=" * (-len(encoded) % 4)).decode()
    except ValueError:
        return ""
    return decoded if "".join(decoded.split()).isprintable() else ""
