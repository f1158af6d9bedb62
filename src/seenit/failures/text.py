"""What a caller may pass as a log or an error, and how each kind becomes text."""

import gzip
import textwrap
import traceback
import zlib
from collections.abc import Iterable, Iterator
from io import TextIOBase
from itertools import chain, dropwhile
from os import PathLike
from typing import IO, Any, AnyStr

import webencodings

from seenit.errors import InputError

LARGEST_INPUT = 1_000_000_000
CHUNK = 128_000
GZIP_MARK = b"\x1f\x8b"
_TRACEBACK = "Traceback (most recent call last):\n"

Text = str | IO[Any] | BaseException
"""The text itself, an open file or an exception. Bytes may be gzipped, and are UTF-8 unless a mark says otherwise."""


class BrokenArchiveError(InputError):
    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = f"The gzip archive is {fault}."

    def __str__(self) -> str:
        return f"{self.fault} Copy it again, or pipe in what `gzip -dc` can still read of it."


def chunks_of(text: Text, *, is_limited: bool) -> Iterator[str]:
    if isinstance(text, BaseException):
        text = _printed(text)
    if isinstance(text, str):
        refuse_if_too_large(len(text) if is_limited else 0)
        yield from (text[start : start + CHUNK] for start in range(0, len(text), CHUNK))
        return
    if not hasattr(text, "read"):
        hint = ' Open the file first, with open(path, "rb").' if isinstance(text, PathLike) else ""
        raise InputError(f"Pass a string, an open file or an exception, not {type(text).__name__}.{hint}")
    try:
        if is_limited:
            check_archive(text)
        yield from _read(text, is_limited)
    except UnicodeDecodeError as error:
        raise InputError(f'The file is not {error.encoding} text. Open it in binary mode, with "rb".') from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise BrokenArchiveError("cut short" if isinstance(error, EOFError) else "damaged") from None


def refuse_if_too_large(size: int) -> None:
    if size > LARGEST_INPUT:
        raise InputError(
            f"The input is over the limit of {LARGEST_INPUT // 1_000_000:,} MB. Pass a part of it, such as its tail."
        )


def check_archive(file: IO[Any]) -> None:
    """Refuse a gzipped file that is broken or too large. Unpacking it takes far less time than reading its lines."""
    if isinstance(file, TextIOBase) or not getattr(file, "seekable", bool)() or isinstance(file, gzip.GzipFile):
        return
    try:
        start = file.tell()
    except OSError:  # A text file that is being iterated over does not know its position.
        return
    if file.read(len(GZIP_MARK)) == GZIP_MARK:
        for _ in _limited(gunzipped(chain([GZIP_MARK], iter(lambda: file.read(CHUNK), b"")))):
            pass
    file.seek(start)


def gunzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Unpack as the bytes arrive. Archives may follow one another, with NULs between and after them."""
    archive = None
    try:
        for data in chunks:
            while data := data if archive else data.lstrip(b"\0"):
                archive = archive or zlib.decompressobj(zlib.MAX_WBITS | 16)
                yield archive.decompress(data, CHUNK)
                data, archive = (archive.unused_data, None) if archive.eof else (archive.unconsumed_tail, archive)
    except zlib.error:
        raise BrokenArchiveError("damaged") from None
    if archive:
        raise BrokenArchiveError("cut short")


def _read(file: IO[Any], is_limited: bool) -> Iterator[str]:
    # These return what a pipe has now, where read would wait for a whole chunk.
    read = file.readline if isinstance(file, TextIOBase) and not is_limited else getattr(file, "read1", file.read)
    head = read(CHUNK)
    if head == GZIP_MARK[:1]:
        head += read(CHUNK)
    chunks: Iterator[Any] = chain([head], iter(lambda: read(CHUNK) or None, None)) if head else iter(())
    if isinstance(head, bytes) and head.startswith(GZIP_MARK):
        chunks = gunzipped(chunks)
    chunks = _limited(chunks) if is_limited else chunks
    if isinstance(head, str):
        yield from chunks
        return
    # A byte order mark counts only at the start, so the NULs before it have to go first.
    chunks = dropwhile(lambda chunk: not chunk.strip(b"\0"), chunks)
    first = next(chunks, None)
    if first is None:
        yield "\0" if head.startswith(b"\0") else ""
    else:
        yield from webencodings.iter_decode(chain([first.lstrip(b"\0")], chunks), "utf-8", errors="replace")[0]


def _limited(chunks: Iterable[AnyStr]) -> Iterator[AnyStr]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        refuse_if_too_large(size)
        yield chunk


def _printed(error: BaseException) -> str:
    """As Python prints it, so that an exception is the same problem as its pasted traceback."""
    report = traceback.TracebackException.from_exception(error, compact=True)
    _indent_notes(report)
    parts = list(report.format())
    if _TRACEBACK in parts[0] or (len(parts) == 1 and type(error).__name__.endswith(("Error", "Exception"))):
        return "".join(parts)
    # Python prints no heading for an exception that was never raised, and without one a chain is only loose lines.
    margin = "  + Exception Group " if parts[0].startswith("  | ") else ""
    return "".join([margin, _TRACEBACK, *parts])


def _indent_notes(report: traceback.TracebackException) -> None:
    """At the margin, a note would be taken for the log's next line."""
    waiting = [report]
    while waiting:
        one = waiting.pop()
        if isinstance(one.__notes__, list):
            one.__notes__ = [textwrap.indent(note, "  ") if isinstance(note, str) else note for note in one.__notes__]
        waiting += filter(None, [one.__cause__, one.__context__, *(one.exceptions or ())])
