"""A CSV export of past incidents."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, tzinfo
from itertools import islice
from pathlib import Path

from seenit.api.results import Skipped
from seenit.api.transfer import Note
from seenit.errors import InputError
from seenit.transfer.importing.dates import AmbiguousDateError, days_come_first, read_date
from seenit.transfer.importing.notes import is_stock, resolution_of, ticket_text

JIRA_COLUMNS = {
    "id": "Issue key",
    "title": "Summary",
    "description": "Description",
    "resolution": "Resolution",
    "cause": "Root cause",
    "comment": "Comment",
    "created": "Created",
    "resolved": "Resolved",
    "author": "Assignee",
    "service": "Component/s",
    "link": "URL",
}
_HEADER_WITHIN = 20
# Jira writes a comment as date;author;text.
_COMMENT_PREFIX = re.compile(r"\A\d[^;\n]{5,30};[^;\n]*;")


def check_columns(columns: Mapping[str, str]) -> None:
    if unknown := columns.keys() - JIRA_COLUMNS.keys():
        raise InputError(
            f"There is no column role {', '.join(sorted(unknown))}. The roles are {', '.join(JIRA_COLUMNS)}."
        )


def read_table(
    path: Path, text: str, columns: Mapping[str, str], day_first: bool | None, zone: tzinfo | None
) -> Iterator[Note | Skipped]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # If the user named no column for a field, look for Jira's heading and then for the field's own name.
    choices = {role: [columns[role]] if role in columns else [name, role] for role, name in JIRA_COLUMNS.items()}
    header, rows = _rows(text, choices["title"])
    names = {role: _plain(next((one for one in own if _plain(one) in header), own[0])) for role, own in choices.items()}
    if missing := [name for role, name in columns.items() if names[role] not in header]:
        raise InputError(f"it has no column called {', '.join(missing)}")

    def cells(row: list[str]) -> dict[str, str]:
        filled = {name: cell.strip() for name, cell in zip(header, row, strict=False) if cell.strip()}
        return {role: filled.get(name, "") for role, name in names.items()}

    def comments(row: list[str]) -> list[str]:
        """Jira repeats a column for each comment, in no certain order."""
        written = [cell.strip() for name, cell in zip(header, row, strict=False) if name == names["comment"]]
        return [_COMMENT_PREFIX.sub("", one) for one in sorted(written, key=lambda one: _written_at(one, day_first))]

    if day_first is None:
        day_first = days_come_first(cells(row)[role] for _, row in rows for role in ("created", "resolved"))
    for number, row in rows:
        try:
            if any(cell.strip() for cell in row[len(header) :]):
                raise InputError("it has more cells than the header")
            if list(map(_plain, row)) != header:
                yield _note(cells(row), comments(row), path, day_first, zone)
        except AmbiguousDateError as error:
            raise InputError(f"row {number}: {error}") from None
        except InputError as error:
            yield Skipped(f"{path}, row {number}", str(error))


def _rows(text: str, titles: list[str]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and the rows. Delimiters are tried in turn until a row holds the title's heading."""
    for delimiter in ",;\t|":
        rows = enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t"), 1)
        try:
            for _, row in islice(rows, _HEADER_WITHIN):
                if {*map(_plain, titles)} & {*(header := list(map(_plain, row)))} and sum(map(bool, header)) > 1:
                    return header, [(number, row) for number, row in rows if any(cell.strip() for cell in row)]
        except csv.Error as error:
            raise InputError(f"it is not valid CSV: {error}") from None
    raise InputError(f"it has no column called {titles[0]}; name the right one with --column title=NAME")


def _note(cell: dict[str, str], comments: list[str], path: Path, day_first: bool | None, zone: tzinfo | None) -> Note:
    if not cell["title"]:
        raise InputError("it has no title")
    if not any(value for role, value in cell.items() if role not in ("id", "title")):
        raise InputError("it has nothing but a title")
    resolution = resolution_of(cell["resolution"], cell["id"] or f'"{cell["title"]}"', comments)
    link = cell["link"] if re.fullmatch(r"https?://\S+", cell["link"]) else None
    # A bare number is unique only within its file.
    key = (
        cell["id"]
        if re.fullmatch(r"[A-Za-z]\w*-?\d+", cell["id"])
        else f"{path.resolve()}: {cell['id'] or cell['title'] + ' ' + cell['created']}"
    )
    return Note(
        origin=link or key.strip(),
        content=ticket_text(cell["id"], cell["title"], cell["description"], cell["cause"], resolution),
        symptoms=cell["description"] or cell["title"],
        resolution=resolution,
        cause=cell["cause"] or None,
        link=link,
        author=cell["author"] or None,
        created_at=read_date(cell["created"], day_first, zone),
        resolved_at=read_date(cell["resolved"], day_first, zone),
        labels={"source": "incident"} | ({"service": cell["service"]} if cell["service"] else {}),
        is_inferred=is_stock(cell["resolution"]),
    )


def _written_at(comment: str, day_first: bool | None) -> float:
    with suppress(InputError):
        if _COMMENT_PREFIX.match(comment) and (moment := read_date(comment.partition(";")[0], day_first, UTC)):
            return moment.timestamp()
    return 0


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"(?i)^custom field \((.*)\)$", r"\1", name.strip())).lower()
