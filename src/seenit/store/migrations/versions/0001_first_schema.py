"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


class HalfVector(sa.types.UserDefinedType[Any]):
    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "halfvec"


ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
EMBEDDING = sa.LargeBinary().with_variant(HalfVector(), "postgresql")

POSTGRES_WORDS = """ALTER TABLE entries ADD COLUMN words tsvector
    GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED"""
# Each corpus has its own index, so that a term which is rare in one is never looked up among the other's rows.
POSTGRES_FULL_TEXT = [
    """CREATE INDEX {corpus}_words ON entries USING gin (words) WITH (gin_pending_list_limit = 256)
        WHERE corpus = '{corpus}'"""
]
SQLITE_FULL_TEXT = [
    "CREATE VIRTUAL TABLE {corpus}_words USING fts5(terms, content='', tokenize=ascii)",
    """CREATE TRIGGER {corpus}_added AFTER INSERT ON entries WHEN new.corpus = '{corpus}' BEGIN
        INSERT INTO {corpus}_words (rowid, terms) VALUES (new.id, new.terms);
    END""",
    """CREATE TRIGGER {corpus}_removed AFTER DELETE ON entries WHEN old.corpus = '{corpus}' BEGIN
        INSERT INTO {corpus}_words ({corpus}_words, rowid, terms) VALUES ('delete', old.id, old.terms);
    END""",
]


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    if not is_sqlite:
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    create_tables()
    if not is_sqlite:
        op.execute(POSTGRES_WORDS)
    for corpus in ("failures", "knowledge"):
        for statement in SQLITE_FULL_TEXT if is_sqlite else POSTGRES_FULL_TEXT:
            op.execute(statement.format(corpus=corpus))


def create_tables() -> None:
    op.create_table(
        "events",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("actor_id", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("messages", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_events_actor_id", "events", ["actor_id"])
    op.create_index("ix_events_expires_at", "events", ["expires_at"])
    op.create_table(
        "habits",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("interactions", sa.Integer(), nullable=False),
        sa.Column("computed_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
        info={"exported": False},
    )
    op.create_table(
        "interactions",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("context", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("user_id", "type", "at")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_interactions_user", "interactions", ["user_id", "id"])
    op.create_table(
        "jobs",
        sa.Column("id", ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("run_at", sa.DateTime(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("requests", sa.Integer(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("kind", "subject")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_run_at", "jobs", ["run_at"])
    op.create_index("ix_jobs_subject", "jobs", ["kind", "subject"], unique=True)
    op.create_table(
        "memories",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("memory_type", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("agent_id", sa.Text(), nullable=True),
        sa.Column("investigation_id", sa.Text(), nullable=True),
        sa.Column("correlation_key", sa.Text(), nullable=True),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("entities", sa.JSON(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("access_count", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=True),
        sa.Column("superseded_at", sa.DateTime(), nullable=True),
        sa.Column("superseded_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["superseded_by"], ["memories.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("hash", "owner", "kind")},
    )
    op.create_index("ix_memories_correlation_key", "memories", ["correlation_key"])
    op.create_index("ix_memories_created_at", "memories", ["created_at"])
    op.create_index("ix_memories_expires_at", "memories", ["expires_at"])
    op.create_index("ix_memories_hash", "memories", ["hash", "owner", "kind"], unique=True)
    op.create_index("ix_memories_superseded_by", "memories", ["superseded_by"])
    op.create_table(
        "problems",
        sa.Column("id", ID, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=True),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.Column("since_release", sa.Text(), nullable=True),
        sa.Column("came_back_at", sa.DateTime(), nullable=True),
        sa.Column("swept_until", sa.DateTime(), nullable=True),
        sa.Column("merged_into", ID, nullable=True),
        sa.ForeignKeyConstraint(["merged_into"], ["problems.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("title", "first_seen")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_problems_last_seen", "problems", ["last_seen"])
    op.create_index("ix_problems_merged_into", "problems", ["merged_into"])
    op.create_index("ix_problems_total", "problems", ["total"])
    op.create_table(
        "profiles",
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("proposed", sa.JSON(), nullable=False),
        sa.Column("dismissed", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_sessions_expires_at", "sessions", ["expires_at"])
    op.create_index("ix_sessions_user_id", "sessions", ["user_id"])
    op.create_table(
        "terms",
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("entries", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("corpus", "term"),
        info={"exported": False},
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        info={"exported": False},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tokens_hash", "tokens", ["hash"], unique=True)
    op.create_table("tombstones", sa.Column("id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("id"))
    op.create_table(
        "entries",
        sa.Column("id", ID, nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("problem_id", ID, nullable=True),
        sa.Column("memory_id", sa.Text(), nullable=True),
        sa.Column("section", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"exported": False},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_entries_memory_id", "entries", ["memory_id"])
    op.create_index("ix_entries_problem_id", "entries", ["problem_id"])
    op.create_table(
        "fixes",
        sa.Column("id", ID, nullable=False),
        sa.Column("problem_id", ID, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("link", sa.Text(), nullable=True),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("worked", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("failed_in_a_row", sa.Integer(), nullable=False),
        sa.Column("superseded_by", ID, nullable=True),
        sa.Column("service", sa.Text(), nullable=True),
        sa.Column("env", sa.Text(), nullable=True),
        sa.Column("release", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("origin_says", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["superseded_by"], ["fixes.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("problem_id", "text", "created_at")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fixes_origin", "fixes", ["origin"])
    op.create_index("ix_fixes_problem_id", "fixes", ["problem_id"])
    op.create_index("ix_fixes_superseded_by", "fixes", ["superseded_by"])
    op.create_table(
        "investigations",
        sa.Column("id", ID, nullable=False),
        sa.Column("problem_id", ID, nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("correlation_key", sa.Text(), nullable=True),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("created_at", "question")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_investigations_author", "investigations", ["author"])
    op.create_index("ix_investigations_correlation_key", "investigations", ["correlation_key"])
    op.create_index("ix_investigations_created_at", "investigations", ["created_at"])
    op.create_index("ix_investigations_problem_id", "investigations", ["problem_id"])
    op.create_index("ix_investigations_status", "investigations", ["status"])
    op.create_table(
        "logins",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("token_id", ID, nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("hash"),
        info={"exported": False},
    )
    op.create_index("ix_logins_token_id", "logins", ["token_id"])
    op.create_table(
        "provenance",
        sa.Column("id", ID, nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("agent_id", sa.Text(), nullable=True),
        sa.Column("investigation_id", sa.Text(), nullable=True),
        sa.Column("event_id", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("memory_id", "namespace", "at")},
    )
    op.create_index("ix_provenance_author", "provenance", ["author"])
    op.create_index("ix_provenance_memory_id", "provenance", ["memory_id"])
    op.create_table(
        "signatures",
        sa.Column("id", ID, nullable=False),
        sa.Column("problem_id", ID, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("is_anchor", sa.Boolean(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("problem_id", "text")},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_signatures_digest", "signatures", ["digest"])
    op.create_index("ix_signatures_family", "signatures", ["family"])
    op.create_index("ix_signatures_problem_id", "signatures", ["problem_id"])
    op.create_index("ix_signatures_version", "signatures", ["version"])
    op.create_table(
        "tags",
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("memory_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("tag", "memory_id"),
        info={"exported": False},
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tags_memory_id", "tags", ["memory_id"])
    op.create_table(
        "alerts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("problem_id", ID, nullable=True),
        sa.Column("investigation_id", ID, nullable=True),
        sa.Column("correlation_key", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("is_handled", sa.Boolean(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["investigation_id"], ["investigations.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alerts_correlation_key", "alerts", ["correlation_key"])
    op.create_index("ix_alerts_investigation_id", "alerts", ["investigation_id"])
    op.create_index("ix_alerts_problem_id", "alerts", ["problem_id"])
    op.create_index("ix_alerts_started_at", "alerts", ["started_at"])
    op.create_table(
        "occurrences",
        sa.Column("id", ID, nullable=False),
        sa.Column("problem_id", ID, nullable=False),
        sa.Column("signature_id", ID, nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("first_at", sa.DateTime(), nullable=False),
        sa.Column("last_at", sa.DateTime(), nullable=False),
        sa.Column("logged_until", sa.DateTime(), nullable=True),
        sa.Column("marks", sa.LargeBinary(), nullable=False),
        sa.Column("service", sa.Text(), nullable=True),
        sa.Column("env", sa.Text(), nullable=True),
        sa.Column("release", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["problem_id"], ["problems.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["signature_id"], ["signatures.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("signature_id", "first_at")},
    )
    op.create_index("ix_occurrences_last_at", "occurrences", ["last_at"])
    op.create_index("ix_occurrences_problem", "occurrences", ["problem_id", "last_at"])
    op.create_index("ix_occurrences_signature_id", "occurrences", ["signature_id"])
    op.create_table(
        "outcomes",
        sa.Column("id", ID, nullable=False),
        sa.Column("fix_id", ID, nullable=False),
        sa.Column("worked", sa.Boolean(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["fix_id"], ["fixes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"identity": ("fix_id", "created_at")},
    )
    op.create_index("ix_outcomes_fix_id", "outcomes", ["fix_id"])
    op.create_table(
        "vectors",
        sa.Column("id", ID, nullable=False),
        sa.Column("entry_id", ID, nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("embedding", EMBEDDING, nullable=False),
        sa.ForeignKeyConstraint(["entry_id"], ["entries.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        info={"exported": False},
        sqlite_autoincrement=True,
    )
    op.create_index("ix_vectors_entry", "vectors", ["entry_id", "model"], unique=True)
