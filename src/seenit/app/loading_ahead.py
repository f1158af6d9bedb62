"""What diagnosing a new failure will load, for a caller that would otherwise be waiting."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from seenit.app.base import BaseSeenit
from seenit.app.seenit import Seenit
from seenit.embedding.local import LocalEmbedder


def loads_for(seen: BaseSeenit) -> list[Callable[[], object]]:
    """None of them writes to the store or calls an endpoint."""
    assert isinstance(seen, Seenit)
    vectors = seen._resources.index.vectors
    model = [partial(vectors.embed, ["ready"])] if isinstance(vectors.embedder, LocalEmbedder) else []
    return [*model, *(partial(import_module, f"seenit.app.{name}") for name in ("starting", "jobs"))]
