"""What each database has to provide for search."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import sqlalchemy as sa

from seenit.store.types import Condition

if TYPE_CHECKING:
    from seenit.embedding.base import Vector

Filter = Condition | None
"""A condition on the `entries` table."""


class Backend(Protocol):
    def by_words(
        self, connection: sa.Connection, corpus: str, weights: Mapping[str, float], where: Filter, limit: int
    ) -> list[int]:
        """The entries that best match any of the weighted terms."""

    def nearest(
        self,
        connection: sa.Connection,
        corpus: str,
        model: str,
        vector: "Vector",
        where: Filter,
        limit: int,
        also: Collection[int],
    ) -> dict[int, float]:
        """The cosine of the nearest entries that pass the filter, and of those in `also`."""

    def stored_form(self, vector: "Vector") -> Any: ...

    def prepare(self, corpus: str, model: str, dimensions: int) -> None:
        """Get ready for this model's vectors. Call it outside any transaction."""
