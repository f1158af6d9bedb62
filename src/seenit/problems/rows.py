"""Finding a problem's row, wherever merges have moved it."""

import sqlalchemy as sa

from seenit import checks
from seenit.errors import NotFoundError
from seenit.store.tables import problems
from seenit.store.types import Row

_BY_ID = sa.select(problems).where(problems.c.id == sa.bindparam("id"))
_BY_ID_LOCKED = _BY_ID.with_for_update(key_share=True)


def problem_row(connection: sa.Connection, problem_id: int, *, lock: bool = False) -> Row:
    row = connection.execute(_BY_ID_LOCKED if lock else _BY_ID, {"id": checks.record_id(problem_id)}).first()
    if not row:
        raise NotFoundError(f"There is no problem #{problem_id}.")
    return problem_row(connection, row.merged_into, lock=lock) if row.merged_into else row
