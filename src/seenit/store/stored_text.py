"""The columns of any table that hold people's text, and that text without secrets."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from seenit.redaction import data_without_secrets
from seenit.support.regex import regex

# Two people whose names became the same would see each other's private data.
_IDENTITIES = ("owner", "user_id", "actor_id", "holder", "subject")
_HASH = regex(r"[0-9a-f]+")


def text_columns(table: sa.Table) -> list[sa.Column[Any]]:
    return [
        column
        for column in table.columns
        if isinstance(column.type, sa.String | sa.JSON)
        and not (
            column.primary_key or column.foreign_keys or column.name in _IDENTITIES or column.info.get("is_hashed")
        )
    ]


def redacted_values(table: sa.Table, row: Mapping[str, Any]) -> dict[str, Any]:
    """Only those that redaction changes."""
    stored = {column.name: row.get(column.name) for column in text_columns(table)}
    return {
        name: clean
        for name, value in stored.items()
        if not (isinstance(value, str) and _HASH.fullmatch(value)) and (clean := data_without_secrets(value)) != value
    }
