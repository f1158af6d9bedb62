"""Make a new SQLite store in one step. Loading Alembic and running each migration takes ten times as long.

A test holds the result to be what the migrations make.
"""

import sqlalchemy as sa

from seenit.store.tables import metadata

_FULL_TEXT = (
    "CREATE VIRTUAL TABLE {corpus}_words USING fts5(terms, content='', tokenize=ascii)",
    """CREATE TRIGGER {corpus}_added AFTER INSERT ON entries WHEN new.corpus = '{corpus}' BEGIN
        INSERT INTO {corpus}_words (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER {corpus}_removed AFTER DELETE ON entries WHEN old.corpus = '{corpus}' BEGIN
        INSERT INTO {corpus}_words ({corpus}_words, rowid, terms) VALUES ('delete', old.id, old.terms);
    END""",
)


def create_sqlite_store(connection: sa.Connection, version_table: str, revision: str) -> None:
    metadata.create_all(connection, checkfirst=False)
    for corpus in ("failures", "knowledge"):
        for statement in _FULL_TEXT:
            connection.exec_driver_sql(statement.format(corpus=corpus))
    connection.exec_driver_sql(f"CREATE TABLE {version_table} (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO {version_table} VALUES (?)", (revision,))
