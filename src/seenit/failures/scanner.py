"""Read a log of any length line by line, in bounded memory, and yield its failures as they end."""

from collections import deque
from collections.abc import Iterator

from seenit.failures.passage import Found, as_one_failure, find_in, find_in_message
from seenit.failures.times import TIMESTAMP
from seenit.failures.unwrap import unwrap
from seenit.failures.unwrap.line import Line
from seenit.failures.vocabulary import TROUBLE_HINTS
from seenit.support.regex import regex

# Input up to this size may be a person's message, and is read whole.
_MESSAGE_LINES = 300
_SHORT_MESSAGE_LINES = 12
_LINES_BEFORE = 12
_QUIET_LINES = 12
_TIME = regex(TIMESTAMP)
# Crash reports whose lines have no alarming word. Each begins with a rare character, which makes the search quick.
_CRASH_HINTS = regex(r"BUG(?<!DEBUG)|Oops|\*\* |\+0x|#\d+ +(?:pc|0x)|Sanitizer|SIG[A-Z]{3}|\{file,")
# No hint begins in a line's date, and the search costs as much for each character that it is given.
_DATE = "0123456789-/:.,["
_PASSAGE_LINES = 4_000
_PASSAGE_CHARACTERS = 2_000_000


class Scanner:
    """Only the passages around a sign of trouble are unwrapped and parsed; other lines cost one search."""

    def __init__(self, *, is_stream: bool = False) -> None:
        self._opening: list[str] | None = None if is_stream else []
        self._before: deque[str] = deque(maxlen=_LINES_BEFORE)
        self._passage: list[str] = []
        self._size = 0
        self._quiet = 0

    def feed(self, line: str) -> Iterator[Found]:
        if self._opening is None:
            yield from self._scan(line)
            return
        self._opening.append(line)
        self._size += len(line)
        if len(self._opening) > _MESSAGE_LINES or self._size > _PASSAGE_CHARACTERS:
            opening, self._opening, self._size = self._opening, None, 0
            for held in opening:
                yield from self._scan(held)

    def flush(self) -> list[Found]:
        """The failures still open, at the end of the input or when a stream falls silent."""
        if self._opening is not None:
            lines = unwrap(self._opening, is_message=True)
            return find_in_message(lines) or ([as_one_failure(lines)] if _is_short_message(lines) else [])
        passage, self._passage, self._size = self._passage, [], 0
        return find_in(unwrap(passage, is_message=False)) if passage else []

    def _scan(self, line: str) -> Iterator[Found]:
        if TROUBLE_HINTS.search(line.lstrip(_DATE).lower()) or _CRASH_HINTS.search(line):
            self._quiet = 0
            self._passage += self._before
            self._before.clear()
        elif not self._passage:
            self._before.append(line)
            return
        elif not line.startswith((" ", "\t", "│")):
            self._quiet += 1
        self._passage.append(line)
        self._size += len(line)
        if self._quiet > _QUIET_LINES:
            yield from self.flush()
        elif len(self._passage) >= _PASSAGE_LINES or self._size >= _PASSAGE_CHARACTERS:
            yield from self.flush_finished()

    def flush_finished(self) -> list[Found]:
        """Cut a passage that goes on and on, keeping back the failure that may not have ended."""
        passage = self._passage
        is_full = len(passage) >= _PASSAGE_LINES or self._size >= _PASSAGE_CHARACTERS
        found = self.flush()
        cut = max(0, len(passage) - (min(_LINES_BEFORE, len(passage) // 4) if is_full else _LINES_BEFORE))
        # The last failure may be waiting for a line that has not come yet. Those before it are whole.
        last = max(found, key=lambda one: one.last, default=None)
        cut = last.first if last and last.first < cut <= last.last + 1 else cut
        for one in reversed(found):
            if one.first < cut <= one.last:
                cut = one.first
        if is_full and cut <= len(passage) // 2:
            return found
        self._passage = passage[cut:]
        self._size = sum(map(len, self._passage))
        return [one for one in found if one.first < cut]


def _is_short_message(lines: list[Line]) -> bool:
    """A few lines, other than a run of a log's ordinary records."""
    written = [line for line in lines if line.text.strip() and not line.is_field]
    is_log = (
        len(written) > 1
        and sum(bool(line.level or line.stamp or _TIME.search(line.text, 0, 60)) for line in written) > len(written) / 2
    )
    return 0 < len(written) <= _SHORT_MESSAGE_LINES and not is_log
