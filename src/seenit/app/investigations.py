"""Read, approve and close investigations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from seenit import checks
from seenit.app.investigation_outline import outline_investigation
from seenit.app.markdown import PROBLEM_MARK, to_markdown
from seenit.app.starting import LONGEST_QUESTION, Starter
from seenit.errors import ConflictError, InputError, SettingsError
from seenit.investigation import learning, records
from seenit.investigation.model import (
    CHANGED_BY_HAND,
    INVESTIGATE_JOB,
    SPECIALISTS,
    Investigation,
    InvestigationStatus,
    Plan,
    Resolution,
    Step,
)
from seenit.paging import Page
from seenit.resources import Resources
from seenit.store.paging import page_of
from seenit.store.tables import investigations
from seenit.users.preferences import default_preferences


class Investigations:
    """`Seenit.investigations`."""

    def __init__(self, resources: Resources, starter: Starter) -> None:
        self._resources = resources
        self._starter = starter

    def get(self, investigation_id: int) -> Investigation:
        with self._resources.database.read() as connection:
            return records.load(connection, investigation_id, self._resources.clock())

    def list(
        self, *, problem_id: int | None = None, status: str | None = None, limit: int = 50, skip: int = 0
    ) -> Page[Investigation]:
        """Newest first, without their evidence."""
        if status and status not in tuple(InvestigationStatus):
            raise InputError(f"The statuses are {', '.join(InvestigationStatus)}.")
        where = [investigations.c.status == status] if status else []
        where += [] if problem_id is None else [investigations.c.problem_id == checks.record_id(problem_id)]
        with self._resources.database.read() as connection:
            page = page_of(
                connection, sa.select(investigations).where(*where).order_by(investigations.c.id.desc()), limit, skip
            )
        found = (replace(records.from_row(row), evidence=[], findings=[], attached=()) for row in page.items)
        return Page(tuple(found), page.total)

    def approve(
        self,
        investigation_id: int,
        *,
        specialists: Sequence[str] | None = None,
        steps: Sequence[str] | None = None,
        background: bool = False,
        on_step: Callable[[Step], None] | None = None,
    ) -> Investigation:
        """Run a waiting plan, perhaps with other specialists or steps."""
        with self._resources.database.write() as connection:
            investigation = self._waiting(connection, investigation_id)
            assert investigation.plan
            investigation.plan = changed_plan(investigation.plan, specialists, steps)
            investigation.status, investigation.approval = InvestigationStatus.QUEUED, "given"
            records.update(connection, investigation, [InvestigationStatus.WAITING])
            if background:
                self._resources.jobs.request(connection, INVESTIGATE_JOB, str(investigation.id))
        return investigation if background else self._starter.runner().run(investigation.id, on_step=on_step)

    def drop(self, investigation_id: int) -> Investigation:
        with self._resources.database.write() as connection:
            investigation = replace(self._waiting(connection, investigation_id), status=InvestigationStatus.DROPPED)
            records.update(connection, investigation, [InvestigationStatus.WAITING])
        return investigation

    def close(
        self,
        investigation_id: int,
        *,
        cause: str | None = None,
        fix: str | None = None,
        timeline: Sequence[str] = (),
        user: str | None = None,
        agent: str | None = None,
    ) -> Investigation:
        """Say what it really was. A person's fix is confirmed; an outside agent's is only proposed."""
        agent = checks.name("agent", agent)
        resolution = Resolution(
            checks.optional_text("cause", cause),
            checks.optional_text("fix", fix),
            agent or self._resources.user(user),
            bool(agent),
        )
        steps = [
            Step(self._resources.clock(), agent or "person", checks.required_text("timeline entry", text, 2_000))
            for text in timeline[-200:]
        ]
        if not (resolution.cause or resolution.fix or steps):
            raise InputError("Give a cause, a fix or a timeline.")
        with self._resources.index.change() as change:
            investigation = records.load(change.connection, investigation_id, self._resources.clock(), lock=True)
            if agent and investigation.resolution and investigation.resolution.by != agent:
                raise ConflictError(f"Investigation {investigation.id} is already closed.")
            investigation.status, investigation.resolution = InvestigationStatus.CLOSED, resolution
            investigation.timeline += steps
            records.update(change.connection, investigation, tuple(InvestigationStatus))
            learning.record_ending(self._resources, change, investigation)
        return investigation

    def ask(self, investigation_id: int, question: str, *, earlier: Sequence[str] = ()) -> str:
        """Have its model answer a follow-up question from its evidence."""
        investigation = self.get(investigation_id)
        if not investigation.model:
            raise SettingsError("Follow-up answers need a model: pass --provider and --model.")
        model = self._starter.build_model(learning.choice_of(investigation.model))
        from seenit.investigation.agents.questions import follow_up

        return follow_up(
            model,
            self._resources.settings,
            investigation,
            earlier,
            checks.required_text("question", question, LONGEST_QUESTION),
        )

    def issue(self, investigation_id: int) -> tuple[str, str]:
        """The title and body of the GitHub issue that `file_issue` would create."""
        investigation = self.get(investigation_id)
        body = to_markdown(outline_investigation(investigation, default_preferences(), PROBLEM_MARK))
        return " ".join(investigation.question.split())[:200], body

    def file_issue(self, investigation_id: int) -> str:
        """Returns the issue's URL. An investigation is filed once."""
        from seenit.sources.github_issues import create_issue

        if url := self.get(investigation_id).issue_url:
            raise ConflictError(f"It is already filed as {url}")
        url = create_issue(self._resources.settings, *self.issue(investigation_id))
        with self._resources.database.write() as connection:
            investigation = records.load(connection, investigation_id, self._resources.clock(), lock=True)
            records.update(connection, replace(investigation, issue_url=url), tuple(InvestigationStatus))
        return url

    def _waiting(self, connection: sa.Connection, investigation_id: int) -> Investigation:
        investigation = records.load(connection, investigation_id, self._resources.clock(), lock=True)
        if investigation.status is not InvestigationStatus.WAITING:
            raise ConflictError(
                f"Investigation {investigation.id} is {investigation.status}, not waiting for approval."
            )
        return investigation


def changed_plan(plan: Plan, specialists: Sequence[str] | None, steps: Sequence[str] | None) -> Plan:
    if unknown := set(specialists or ()) - set(SPECIALISTS):
        raise InputError(f"There is no specialist {sorted(unknown)[0][:40]}. They are {', '.join(SPECIALISTS)}.")
    if specialists and tuple(specialists) != plan.agents_sequence:
        plan = replace(plan, agents_sequence=tuple(dict.fromkeys(specialists)), reasoning=CHANGED_BY_HAND)
    return replace(plan, steps=tuple(checks.required_text("step", step, 500) for step in steps[:3])) if steps else plan
