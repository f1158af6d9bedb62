"""Stored failures, kept as they were parsed."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "parses",
        sa.Column("signature_id", _ID, sa.ForeignKey("signatures.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("packed", sa.LargeBinary, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
    )
