"""JUnit XML: one failure for each failed test."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from seenit.errors import InputError
from seenit.failures.lines import Text
from seenit.failures.passage import Found
from seenit.failures.reading import Tally, main_failure, read_failures
from seenit.failures.signature import signature_of
from seenit.support.regex import regex

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_START = regex(r"\ufeff?\s*(?:<\?[^>]*>\s*|<!--[^>]*>\s*|<!DOCTYPE[^<>]*>\s*)*<testsuites?[\s/>]")
_MOST_FAILED_TESTS = 2_000


@dataclass(slots=True)
class TestResults:
    passed: set[str] = field(default_factory=set)
    failed: dict[str, list[str]] = field(default_factory=dict)
    """The names of the tests that failed, by the digest of their failure."""


def is_junit(start: str) -> bool:
    return bool(_START.match(start[:4_000]))


def read_junit(chunks: Iterable[str], results: TestResults) -> Tally:
    """Adds each test to `results`. A skipped test has neither passed nor failed."""
    from xml.etree.ElementTree import ParseError

    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring("".join(chunks).lstrip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"The JUnit report is cut short or is not valid XML ({error}).") from None
    tally, read = Tally(), 0
    for stamp, case in _cases(root):
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        fault = next(chain(case.iterfind("failure"), case.iterfind("error")), None)
        if fault is None:
            if case.find("skipped") is None:
                results.passed.add(name)
        elif (read := read + 1) > _MOST_FAILED_TESTS:
            tally.left_out += 1
        else:
            failure = main_failure(_text_of(fault, name)).failure
            tally.add(Found.of(failure, stamp, name))
            results.failed.setdefault(signature_of(failure).digest, []).append(name)
    return tally


def _cases(root: "Element") -> Iterator[tuple[str | None, "Element"]]:
    """Each with its suite's time, by which a report that is read twice is counted once."""
    for suite in chain([root] if root.tag == "testsuites" else [], root.iter("testsuite")):
        yield from ((suite.get("timestamp"), case) for case in suite.iterfind("testcase"))


def _text_of(fault: "Element", name: str) -> str:
    """Most writers repeat the message in the body. Some give only one of them, or only the stack in the body."""
    body, message, kind = (fault.text or "").strip("\n"), (fault.get("message") or "").strip(), fault.get("type")
    if body.strip():
        failure = main_failure(body).failure
        if not message or message.partition("\n")[0] in body or (failure.frames and failure.error_type):
            return body
    heading = f"{kind}: {message}" if kind and message and kind not in message else message or kind
    return f"{heading or f'Test {name} failed'}\n{body}"


def read_log_or_report(log: Text | Tally) -> Tally:
    """A string that holds JUnit XML gives one failure for each failed test."""
    if isinstance(log, str) and is_junit(log):
        return read_junit([log], TestResults())
    return log if isinstance(log, Tally) else read_failures(log)
