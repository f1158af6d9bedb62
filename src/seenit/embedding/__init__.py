"""Turn text into vectors. Nothing heavy is imported until the first text is embedded."""

from seenit.embedding.base import Embedder
from seenit.embedding.local import LocalEmbedder
from seenit.settings import Settings


def embedder_for(settings: Settings) -> Embedder | None:
    if settings.embedder == "none":
        return None
    if settings.embedder == "local" or (settings.embedder == "auto" and not settings.embedding_url):
        return LocalEmbedder(settings.cache_dir)
    from seenit.embedding.remote import RemoteEmbedder

    return RemoteEmbedder(settings)
