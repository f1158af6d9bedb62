"""The client's `investigations`, which waits for the server's workers."""

import time
from collections.abc import Callable, Sequence

from seenit.api.investigations import InvestigationsApi
from seenit.api.operation import operation_of
from seenit.client.transport import Remote
from seenit.errors import UnavailableError
from seenit.investigation.model import Investigation, InvestigationStatus, Plan, Step

_POLL_SECONDS = 0.3
_LONGEST_QUEUE_SECONDS = 600


class RemoteInvestigations(Remote, InvestigationsApi):
    def approve(
        self,
        investigation_id: int,
        *,
        specialists: Sequence[str] | None = None,
        steps: Sequence[str] | None = None,
        background: bool = False,
        on_step: Callable[[Step], None] | None = None,
    ) -> Investigation:
        arguments = {"investigation_id": investigation_id, "specialists": specialists, "steps": steps}
        queued: Investigation = self._transport.call(operation_of(InvestigationsApi.approve), arguments)
        return queued if background else self.wait(queued, on_step=on_step)

    def rerun(
        self,
        investigation_id: int,
        *,
        provider: str | None = None,
        model: str | None = None,
        approve: bool = False,
        background: bool = False,
        on_step: Callable[[Step], None] | None = None,
        user: str | None = None,
    ) -> Investigation:
        chosen = {"provider": provider, "model": model, "approve": approve, "user": user}
        arguments = {"investigation_id": investigation_id, **chosen}
        queued: Investigation = self._transport.call(operation_of(InvestigationsApi.rerun), arguments)
        return queued if background else self.wait(queued, on_step=on_step)

    def wait(
        self,
        investigation: Investigation,
        *,
        ask: Callable[[Plan], Plan | None] | None = None,
        on_step: Callable[[Step], None] | None = None,
    ) -> Investigation:
        """Until the server's workers have finished it, or its plan is left waiting."""
        deadline = time.monotonic() + _LONGEST_QUEUE_SECONDS + investigation.max_minutes * 60
        while investigation.status.is_active:
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"Investigation {investigation.id} has not ended. See it later with: seenit investigations "
                    f"show {investigation.id}"
                )
            time.sleep(_POLL_SECONDS)
            before, investigation = investigation, self.get(investigation.id)
            steps = investigation.timeline[len(before.timeline) :]
            # A run that has not begun has no steps of its own to show.
            if investigation.status is InvestigationStatus.QUEUED and investigation.waiting_for != before.waiting_for:
                steps.append(Step(investigation.created_at, "server", f"Waiting for {investigation.waiting_for}."))
            for step in steps:
                if on_step:
                    on_step(step)
        if (
            investigation.status is InvestigationStatus.WAITING
            and investigation.plan
            and ask
            and (plan := ask(investigation.plan))
        ):
            is_chosen = plan.is_chosen_by_person or plan.agents_sequence != investigation.plan.agents_sequence
            specialists = plan.agents_sequence if is_chosen else None
            return self.approve(investigation.id, specialists=specialists, steps=plan.steps, on_step=on_step)
        return investigation
