"""Restore Seenit's own export into a store, which may hold some of it already."""

import base64
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, BinaryIO

import sqlalchemy as sa
import webencodings

from seenit.app.exporting import FORMAT, HEADER_KEY, TABLES
from seenit.app.reports import Imported
from seenit.errors import InputError
from seenit.memories.rows import stored_memory
from seenit.memories.writing import index_memory
from seenit.problems import corrections
from seenit.problems.documents import index_problem
from seenit.search.change import Change
from seenit.store.tables import memories, problems, signatures
from seenit.store.types import Moment


def lines_of(file: BinaryIO) -> Iterator[str]:
    rest = ""
    for chunk in webencodings.iter_decode(iter(lambda: file.read(1_000_000), b""), "utf-8", errors="replace")[0]:
        *lines, rest = (rest + chunk).replace("\r", "\n").replace("\n\n", "\n").split("\n")
        yield from lines
    yield rest


def restore(change: Change, lines: Iterable[str], tally: Imported) -> None:
    """Rows keep their ids where those are free. Rows that the store already has are left as they are."""
    restorer, count, has_ended = _Restorer(change), 0, False
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line) if line.strip() else {}
            if record.get(HEADER_KEY, 0) > FORMAT:
                raise InputError("it is from a newer release; upgrade Seenit to import it")
            if "table" in record:
                restorer.add(TABLES[record["table"]], record["row"])
                count += 1
            has_ended = has_ended or record.get("rows") == count
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, sa.exc.StatementError):
            raise InputError(f"line {number} is damaged") from None
    if not has_ended:
        raise InputError("it is cut off, or has lost lines")
    restorer.finish(tally)


class _Restorer:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._connection = change.connection
        self._had_rows = {
            name for name, table in TABLES.items() if self._connection.execute(sa.select(table).limit(1)).first()
        }
        self._ids: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
        self._added: defaultdict[str, set[Any]] = defaultdict(set)
        self._self_references: list[tuple[sa.Table, Any, str, Any]] = []
        self._unchanged = 0

    def add(self, table: sa.Table, given: dict[str, Any]) -> None:
        [key] = table.primary_key
        row = {name: _decoded(table.c[name], value) for name, value in given.items()}
        postponed: dict[str, Any] = {}
        for reference in table.foreign_keys:
            name, target = reference.parent.name, reference.column.table
            if row.get(name) is not None:
                postponed |= {name: row[name]} if target is table else {}
                row[name] = None if target is table else self._ids[target.name][row[name]]
        old_id = row[key.name]
        if table.name in self._had_rows:
            identity = table.info.get("identity", [key.name])
            same = self._connection.scalars(sa.select(key).where(*(table.c[name] == row[name] for name in identity)))
            if (existing := next((one for one in same if one not in self._added[table.name]), None)) is not None:
                self._ids[table.name][old_id] = existing
                self._unchanged += table in (problems, memories)
                return
            if self._connection.scalar(sa.select(key).where(key == old_id)) is not None:
                if not isinstance(old_id, int):  # It has been edited since the export.
                    self._ids[table.name][old_id] = old_id
                    return
                row[key.name] = (self._connection.scalar(sa.select(sa.func.max(key))) or 0) + 1
        self._connection.execute(table.insert(), row)
        self._ids[table.name][old_id] = row[key.name]
        self._added[table.name].add(row[key.name])
        self._self_references += [(table, row[key.name], name, value) for name, value in postponed.items()]

    def finish(self, tally: Imported) -> None:
        connection = self._connection
        for table, row_id, name, target in self._self_references:
            connection.execute(
                table.update().where(table.c.id == row_id).values({name: self._ids[table.name].get(target)})
            )
        for name, added in self._added.items():
            if connection.dialect.name == "postgresql" and added and isinstance(last := max(added), int):
                sequence = sa.func.pg_get_serial_sequence(name, "id")
                connection.execute(
                    sa.select(sa.func.setval(sequence, sa.func.greatest(last, sa.func.nextval(sequence) - 1)))
                )
        for memory_id in self._added["memories"]:
            index_memory(self._change, stored_memory(connection, memory_id))
        whole = set(connection.scalars(sa.select(problems.c.id).where(problems.c.merged_into.is_(None))))
        for problem_id in sorted(whole & set(self._ids["problems"].values())):
            if problem_id in self._added["problems"] or self._added["fixes"] or self._added["signatures"]:
                index_problem(self._change, problem_id)
        if "problems" in self._had_rows:
            self._merge_twins(whole & self._added["problems"])
        tally.problems += len(whole & self._added["problems"])
        tally.memories += len(self._added["memories"])
        tally.unchanged += self._unchanged

    def _merge_twins(self, added: set[int]) -> None:
        """A problem that both stores had met becomes one."""
        for problem_id in sorted(added):
            digests = sa.select(signatures.c.digest).where(
                signatures.c.problem_id == problem_id, signatures.c.is_anchor
            )
            twins = (
                set(
                    self._connection.scalars(sa.select(signatures.c.problem_id).where(signatures.c.digest.in_(digests)))
                )
                - added
            )
            if len(twins) == 1:
                corrections.merge(self._change, twins.pop(), problem_id)


def _decoded(column: sa.ColumnElement[Any], value: Any) -> Any:
    if value is not None and isinstance(column.type, Moment):
        return datetime.fromisoformat(value)
    return base64.b64decode(value) if value is not None and isinstance(column.type, sa.LargeBinary) else value
