"""Try each configured service."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from seenit.clock import utc_now
from seenit.embedding import embedder_for
from seenit.errors import SeenitError
from seenit.llm import ModelChoice, build_model, configured_model, extraction_endpoint
from seenit.resources import Resources
from seenit.search.backfill import count_missing
from seenit.settings import Settings
from seenit.sources.registry import check_sources
from seenit.store.tables import jobs, memories, problems
from seenit.users.session_stores import RedisSessions


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    detail: str


def run_checks(settings: Settings) -> Iterator[Check]:
    probes: dict[str, Callable[[Settings], str]] = {"store": _store, "embedder": _embedder}
    probes |= {"redis": _redis} if settings.redis_url else {}
    models = {"model": configured_model(settings), "extraction": extraction_endpoint(settings)}
    probes |= {name: partial(_model, choice) for name, choice in models.items() if choice}
    for name, probe in probes.items():
        try:
            yield Check(name, True, probe(settings))
        except SeenitError as error:
            yield Check(name, False, str(error))
    yield from (Check(*outcome) for outcome in check_sources(settings))


def _model(choice: ModelChoice, settings: Settings) -> str:
    model = build_model(choice)
    from seenit.investigation.agents.questions import ping

    ping(model, settings)
    return f"{choice} answers"


def _store(settings: Settings) -> str:
    resources = Resources.open(settings, utc_now)
    try:
        with resources.database.read() as connection:
            parts = [
                f"{connection.scalar(sa.select(sa.func.count()).select_from(table)):,} {table.name}"
                for table in (problems, memories)
            ]
            failing = connection.execute(
                sa.select(jobs.c.kind, jobs.c.error).where(jobs.c.error.is_not(None)).limit(3)
            ).all()
        if missing := count_missing(resources.database, resources.index):
            parts.append(f"{missing:,} entries lack a vector (run `seenit reindex`)")
        return f"{resources.database.name}: " + ", ".join(
            [*parts, *(f"the {kind} job last failed: {error}" for kind, error in failing)]
        )
    finally:
        resources.database.close()


def _embedder(settings: Settings) -> str:
    if not (embedder := embedder_for(settings)):
        return "none: search is full-text only"
    embedder.try_again()
    return f"{embedder.model}, {len(embedder.embed(['ready'])[0])} dimensions"


def _redis(settings: Settings) -> str:
    assert settings.redis_url
    sessions = RedisSessions(settings.redis_url.get_secret_value(), timedelta(minutes=1))
    sessions.check()
    sessions.close()
    return "it holds the sessions"
