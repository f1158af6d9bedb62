"""Bring stored signatures up to this release's algorithm."""

import sqlalchemy as sa

from seenit.failures.signature import VERSION
from seenit.problems.documents import index_problem, stored_failure
from seenit.resources import Resources
from seenit.store.tables import signatures

_BATCH = 200


def rebuild_signatures(resources: Resources, *, everything: bool = False) -> None:
    """Derive signatures again from the stored text. No signature changes problem, so corrections hold."""
    if everything:
        with resources.database.write() as connection:
            connection.execute(signatures.update().values(version=0))
    stale = sa.select(signatures.c.id, signatures.c.problem_id, signatures.c.text).where(signatures.c.version < VERSION)
    while True:
        with resources.database.read() as connection:
            if not connection.execute(stale.limit(1)).first():
                return
        with resources.index.change_and_queue() as change:
            rows = change.connection.execute(stale.limit(_BATCH)).all()
            for row in rows:
                signature = stored_failure(row.text)[1]
                values = {"version": VERSION, "digest": signature.digest, "family": signature.family}
                change.connection.execute(signatures.update().where(signatures.c.id == row.id), values)
            for problem_id in {row.problem_id for row in rows}:
                index_problem(change, problem_id)
