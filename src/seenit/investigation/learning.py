"""What an investigation leaves behind: its conversation, a summary, a proposed fix and a request for extraction."""

import json

import sqlalchemy as sa

from seenit.investigation.model import Investigation
from seenit.llm import ModelChoice, configured_model, extraction_endpoint
from seenit.memories import writing
from seenit.memories.events import append_event
from seenit.memories.model import Message, Role
from seenit.memories.records import Summary
from seenit.problems.documents import index_problem
from seenit.problems.fixes import add_fix, draft_fix
from seenit.problems.model import Place
from seenit.problems.rows import problem_row
from seenit.resources import Resources
from seenit.search.change import Change
from seenit.settings import Settings
from seenit.store.tables import events, investigations, memories, provenance

EXTRACT_JOB = "extract"
SUPERVISOR = "supervisor"


def session_of(investigation_id: int) -> str:
    return f"investigation-{investigation_id}"


def record_message(
    resources: Resources, change: Change, investigation: Investigation, message: Message, actor: str | None = None
) -> None:
    if resources.settings.uses_memory:
        actor = actor or investigation.author or investigation.agent_id or SUPERVISOR
        append_event(
            resources, change, actor, session_of(investigation.id), [message], investigation_id=str(investigation.id)
        )


def record_ending(
    resources: Resources, change: Change, investigation: Investigation, also_found: tuple[str, ...] = ()
) -> None:
    """A run that found no cause and ruled nothing out has nothing to teach."""
    conclusion, resolution = investigation.conclusion, investigation.resolution
    if not resources.settings.uses_memory or not (conclusion or resolution):
        return
    ruled_out = [f"Ruled out: {claim.text}" for claim in conclusion.ruled_out] if conclusion else []
    fix = resolution.fix if resolution else conclusion and conclusion.fix
    if investigation.cause or ruled_out or fix:
        summary = Summary(
            incident_id=str(investigation.id),
            query=investigation.question[:500],
            timeline=[
                {"at": step.at.isoformat(), "actor": step.actor, "text": step.text[:200]}
                for step in investigation.timeline[-10:]
            ],
            actions_taken=[fix[:1_000]] if fix and resolution else [],
            resolution_status="resolved"
            if resolution
            else "untested conclusion"
            if investigation.cause
            else "inconclusive",
            key_findings=[text[:600] for text in filter(None, (investigation.cause, *also_found, *ruled_out))][:12],
        )
        reply = json.dumps({"investigation_summary": summary.model_dump()})
        record_message(
            resources, change, investigation, Message(Role.ASSISTANT, reply, investigation.agent_id or SUPERVISOR)
        )
    if fix and investigation.problem_id:
        _record_fix(resources, change, investigation, fix)
    if (investigation.cause or resolution) and extraction_model(resources.settings, investigation):
        resources.jobs.request(change.connection, EXTRACT_JOB, str(investigation.id))


def extraction_model(settings: Settings, investigation: Investigation) -> ModelChoice | None:
    if not settings.auto_extract:
        return None
    own = choice_of(investigation.model) if investigation.model else None
    return extraction_endpoint(settings) or own or configured_model(settings)


def choice_of(model: str) -> ModelChoice:
    provider, _, name = model.partition(":")
    return ModelChoice(provider, name)


def forget_derived(change: Change, problem_id: int) -> None:
    """The events and memories that came from a problem's investigations."""
    ids = change.connection.scalars(
        sa.select(investigations.c.id).where(investigations.c.problem_id == problem_id)
    ).all()
    derived = sa.select(provenance.c.memory_id).where(provenance.c.investigation_id.in_([str(one) for one in ids]))
    writing.remove(change, memories.c.id.in_(change.connection.scalars(derived).all()))
    change.connection.execute(events.delete().where(events.c.session_id.in_([session_of(one) for one in ids])))


def _record_fix(resources: Resources, change: Change, investigation: Investigation, text: str) -> None:
    assert investigation.problem_id
    resolution = investigation.resolution
    user = resolution.by if resolution and not resolution.is_by_agent else None
    agent = (
        None if resolution and not resolution.is_by_agent else (resolution.by if resolution else investigation.model)
    )
    place = Place(investigation.service, investigation.env, investigation.release)
    problem_id = problem_row(change.connection, investigation.problem_id, lock=True).id
    add_fix(
        change.connection,
        problem_id,
        draft_fix(text, investigation.cause, None, place, user=user, agent=agent),
        resources.clock(),
    )
    index_problem(change, problem_id, fixes_only=True)
