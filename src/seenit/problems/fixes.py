"""Record fixes, and what happened when they were tried."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from seenit import checks
from seenit.errors import ConflictError, InputError, NotFoundError
from seenit.problems.documents import index_problem
from seenit.problems.fix_ranking import fix_from, ranked_fixes
from seenit.problems.model import IN_USE, Fix, FixState, Place
from seenit.problems.rows import problem_row
from seenit.resources import Resources
from seenit.store.tables import fixes, outcomes, problems


class Fixes:
    """`Seenit.fixes`: change a fix that is already recorded."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def get(self, fix_id: int) -> Fix:
        with self._resources.database.read() as connection:
            return _get(connection, fix_id)

    def edit(self, fix_id: int, *, text: str | None = None, cause: str | None = None, link: str | None = None) -> Fix:
        """Correct the wording, keeping the record. An empty cause or link removes it."""
        values: dict[str, Any] = {} if text is None else {"text": checks.required_text("fix", text)}
        values |= {} if cause is None else {"cause": checks.optional_text("cause", cause)}
        values |= {} if link is None else {"link": checks.link(link)}
        if not values:
            raise InputError("Give a new text, cause or link.")
        return self._change(fix_id, values)

    def confirm(self, fix_id: int, *, user: str | None = None) -> Fix:
        """Vouch for a proposed fix, or bring back one that was withdrawn."""
        author = sa.func.coalesce(fixes.c.author, checks.name("user", user) or self._resources.settings.user)
        return self._change(
            fix_id, {"state": FixState.CONFIRMED, "author": author, "superseded_by": None, "failed_in_a_row": 0}
        )

    def retract(self, fix_id: int) -> Fix:
        return self._change(fix_id, {"state": FixState.RETRACTED})

    def _change(self, fix_id: int, values: dict[str, Any]) -> Fix:
        with self._resources.index.change() as change:
            fix = _update(change.connection, fix_id, values)
            index_problem(change, fix.problem_id, fixes_only=True)
        return fix


def draft_fix(
    text: str, cause: str | None, link: str | None, place: Place, *, user: str | None, agent: str | None
) -> dict[str, Any]:
    """A checked fix, ready for `add_fix`. An agent's is only proposed."""
    return {
        "text": checks.required_text("fix", text),
        "cause": checks.optional_text("cause", cause),
        "link": checks.link(link),
        "author": None if agent else checks.name("user", user),
        "agent": checks.name("agent", agent),
        "state": FixState.PROPOSED if agent else FixState.CONFIRMED,
        **asdict(place),
    }


def add_fix(
    connection: sa.Connection, problem_id: int, draft: dict[str, Any], at: datetime, supersedes: int | None = None
) -> Fix:
    """The caller holds the index lock, and indexes the problem afterwards. The same text twice is one fix."""
    is_confirmed = draft["state"] is FixState.CONFIRMED
    same = connection.execute(
        sa.select(fixes).where(
            fixes.c.problem_id == problem_id,
            fixes.c.text == draft["text"],
            fixes.c.service.is_not_distinct_from(draft["service"]),
        )
    ).first()
    if not same:
        fix = fix_from(
            connection.execute(
                fixes.insert().returning(fixes), {**draft, "problem_id": problem_id, "created_at": at}
            ).one()
        )
    elif is_confirmed:
        kept = {name: draft[name] or getattr(same, name) for name in ("cause", "link")}
        if same.origin and same.origin == draft.get("origin"):
            kept["origin_says"] = draft["origin_says"]
        fix = _update(
            connection,
            same.id,
            {**kept, "state": draft["state"], "author": same.author or draft["author"], "superseded_by": None},
        )
    else:
        fix = fix_from(same)
    if supersedes is not None:
        if not is_confirmed:
            raise InputError("Only a person's fix can supersede another.")
        if _get(connection, supersedes).problem_id != problem_id or supersedes == fix.id:
            raise ConflictError(f"Fix {supersedes} is not another fix of problem #{problem_id}.")
        _update(connection, supersedes, {"state": FixState.SUPERSEDED, "superseded_by": fix.id})
    if is_confirmed and not same:
        _dealt_with(connection, problem_id)
    return fix


def record_outcome(
    resources: Resources,
    problem_id: int,
    fix_id: int | None,
    *,
    worked: bool,
    note: str | None,
    place: Place,
    user: str | None,
    agent: str | None,
) -> Fix:
    """Without `fix_id`, the outcome is that of the fix on offer. A person's success confirms a proposed fix."""
    author = checks.name("user", agent or user)
    outcome = {
        "worked": worked,
        "author": author,
        "note": checks.optional_text("note", note),
        "created_at": resources.clock(),
    }
    with resources.database.write() as connection:
        problem_id = problem_row(connection, problem_id, lock=True).id
        ranked = ranked_fixes(connection, [problem_id], place)[problem_id]
        fix = next((fix for fix in ranked if fix.id == fix_id or (fix_id is None and fix.state in IN_USE)), None)
        if not fix:
            raise NotFoundError(f"Problem #{problem_id} has no fix{'' if fix_id is None else f' {fix_id}'}.")
        connection.execute(outcomes.insert(), {"fix_id": fix.id, **outcome})
        if not worked:
            return _update(
                connection, fix.id, {"failed": fixes.c.failed + 1, "failed_in_a_row": fixes.c.failed_in_a_row + 1}
            )
        _dealt_with(connection, problem_id)
        confirmation = (
            {"state": FixState.CONFIRMED, "author": author} if fix.state is FixState.PROPOSED and not agent else {}
        )
        return _update(connection, fix.id, {"worked": fixes.c.worked + 1, "failed_in_a_row": 0, **confirmation})


def _dealt_with(connection: sa.Connection, problem_id: int) -> None:
    connection.execute(
        problems.update()
        .where(problems.c.id == problem_id, problems.c.came_back_at.is_not(None))
        .values(came_back_at=None)
    )


def _get(connection: sa.Connection, fix_id: int) -> Fix:
    return _one(connection, sa.select(fixes), fix_id)


def _update(connection: sa.Connection, fix_id: int, values: dict[str, Any]) -> Fix:
    return _one(connection, fixes.update().values(values).returning(fixes), fix_id)


def _one(connection: sa.Connection, statement: Any, fix_id: int) -> Fix:
    row = connection.execute(statement.where(fixes.c.id == checks.record_id(fix_id))).first()
    if not row:
        raise NotFoundError(f"There is no fix {fix_id}.")
    return fix_from(row)
