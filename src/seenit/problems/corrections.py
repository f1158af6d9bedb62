"""A person's word on what is one problem and what is not. It is kept as which signature belongs where."""

from datetime import datetime

import sqlalchemy as sa

from seenit.errors import ConflictError, NotFoundError
from seenit.failures.model import Failure
from seenit.failures.reading import Sighting
from seenit.problems.documents import index_problem, stored_failure
from seenit.problems.filing import create_problem
from seenit.problems.rows import problem_row
from seenit.search.change import Change
from seenit.store.tables import alerts, entries, fixes, investigations, occurrences, problems, signatures
from seenit.store.types import Row


def merge(change: Change, kept_id: int, other_id: int) -> int:
    connection = change.connection
    kept, other = (problem_row(connection, problem_id, lock=True) for problem_id in (kept_id, other_id))
    if kept.id == other.id:
        raise ConflictError(f"#{kept_id} and #{other_id} are already one problem.")
    change.remove(entries.c.problem_id == other.id)
    for table in (signatures, occurrences, fixes, investigations, alerts):
        connection.execute(table.update().where(table.c.problem_id == other.id).values(problem_id=kept.id))
    # The old number goes on leading to the problem.
    absorbed = sa.or_(problems.c.id == other.id, problems.c.merged_into == other.id)
    connection.execute(problems.update().where(absorbed).values(merged_into=kept.id, title="", total=0))
    latest = {
        name: max(filter(None, (getattr(kept, name), getattr(other, name))), default=None)
        for name in ("came_back_at", "swept_until")
    }
    earlier = min(kept, other, key=lambda row: row.first_seen)
    connection.execute(
        problems.update().where(problems.c.id == kept.id).values(since_release=earlier.since_release, **latest)
    )
    _refresh(change, kept.id)
    return int(kept.id)


def split_variant(change: Change, problem_id: int, variant_id: int) -> int:
    """Move one signature, with its occurrences, to a problem of its own. The fixes stay."""
    connection = change.connection
    problem = problem_row(connection, problem_id, lock=True)
    rows = _signatures(connection, problem.id)
    moved = next((row for row in rows if row.id == variant_id), None)
    if not moved:
        raise NotFoundError(f"Problem #{problem.id} has no variant {variant_id}.")
    if len(rows) == 1:
        raise ConflictError(
            f"That is the only variant of #{problem.id}. To part another error from it, pass that error."
        )
    values = {
        "title": "",
        "category": problem.category,
        "first_seen": moved.first_seen,
        "last_seen": moved.last_seen,
        "swept_until": problem.swept_until,
    }
    new_id: int = connection.execute(problems.insert().returning(problems.c.id), values).scalar_one()
    connection.execute(signatures.update().where(signatures.c.id == moved.id).values(problem_id=new_id, is_anchor=True))
    connection.execute(occurrences.update().where(occurrences.c.signature_id == moved.id).values(problem_id=new_id))
    rest = [row for row in rows if row is not moved]
    if not any(row.is_anchor for row in rest):
        connection.execute(signatures.update().where(signatures.c.id == rest[0].id).values(is_anchor=True))
    _refresh(change, problem.id, retitle=moved is rows[0])
    _refresh(change, new_id, retitle=True)
    return new_id


def split_failure(change: Change, problem_id: int, sighting: Sighting, now: datetime) -> int:
    """Make this failure a problem of its own, whether or not it was ever filed under the other."""
    problem = problem_row(change.connection, problem_id, lock=True)
    rows = _signatures(change.connection, problem.id)
    twin = next((row for row in rows if row.digest == sighting.signature.digest), None)
    if twin and twin is not rows[0]:
        return split_variant(change, problem.id, twin.id)
    if twin and _written(stored_failure(twin.text)[0]) == _written(sighting.failure):
        raise ConflictError(
            f"That is the very error that #{problem.id} stands for, so nothing could tell the two apart."
        )
    same_text = sa.select(signatures.c.problem_id).where(signatures.c.digest == sighting.signature.digest)
    if elsewhere := change.connection.scalar(
        same_text.where(signatures.c.text == sighting.failure.text) if twin else same_text
    ):
        return int(elsewhere)
    new_id = create_problem(change.connection, sighting, now)
    index_problem(change, new_id)
    return new_id


def forget(change: Change, problem_id: int) -> None:
    problem = problem_row(change.connection, problem_id, lock=True)
    change.remove(entries.c.problem_id == problem.id)
    change.connection.execute(problems.delete().where(problems.c.id == problem.id))


def _written(failure: Failure) -> tuple[object, ...]:
    return [raised.message for raised in failure.chain], failure.details


def _signatures(connection: sa.Connection, problem_id: int) -> list[Row]:
    return list(
        connection.execute(sa.select(signatures).where(signatures.c.problem_id == problem_id).order_by(signatures.c.id))
    )


def _refresh(change: Change, problem_id: int, *, retitle: bool = False) -> None:
    rows = _signatures(change.connection, problem_id)
    values = {
        "total": sum(row.total for row in rows),
        "first_seen": min(row.first_seen for row in rows),
        "last_seen": max(row.last_seen for row in rows),
    }
    if retitle:
        failure = stored_failure(rows[0].text)[0]
        values |= {"title": failure.title, "category": failure.category, "language": failure.language}
    change.connection.execute(problems.update().where(problems.c.id == problem_id), values)
    index_problem(change, problem_id)
