"""The parts of `Seenit`. Each is loaded when it is first used, since a known error needs none of them."""

from __future__ import annotations

# The parts use it, and it refuses to load once Python is exiting, which is when a log handler may first need them.
import concurrent.futures.thread  # noqa: F401
from functools import cached_property, partial
from typing import TYPE_CHECKING

from seenit.app.base import BaseSeenit
from seenit.resources import Resources

if TYPE_CHECKING:
    from seenit.access.accounts import Accounts
    from seenit.access.audit import Audit
    from seenit.access.terminals import Terminals
    from seenit.access.tokens import Tokens
    from seenit.app.audited import AuditedMemories, AuditedProblems, AuditedTransfer
    from seenit.app.investigations import Investigations
    from seenit.app.jobs import JobRunner
    from seenit.app.starting import Investigator
    from seenit.intake.alerts import Alerts
    from seenit.intake.service import Intake
    from seenit.llm import ModelFactory
    from seenit.notices.service import Notices
    from seenit.problems.fix_catalog import Fixes
    from seenit.users.directory import Users
    from seenit.users.session_stores import SessionStore
    from seenit.work.service import Work


class StoreParts(BaseSeenit):
    _resources: Resources
    _build_model: ModelFactory | None

    @cached_property
    def problems(self) -> AuditedProblems:
        from seenit.app.audited import AuditedProblems

        return AuditedProblems(self._resources)

    @cached_property
    def fixes(self) -> Fixes:
        from seenit.problems.fix_catalog import Fixes

        return Fixes(self._resources)

    @cached_property
    def memories(self) -> AuditedMemories:
        from seenit.app.audited import AuditedMemories

        return AuditedMemories(self._resources)

    @cached_property
    def users(self) -> Users:
        from seenit.users.directory import Users
        from seenit.users.habits import Habits
        from seenit.users.sessions import Sessions

        habits = Habits(self._resources)
        return Users(self._resources, habits, Sessions(self._resources, habits, self._session_store))

    @cached_property
    def jobs(self) -> JobRunner:
        from seenit.app.jobs import JobRunner

        return JobRunner(self._resources, self._investigator)

    @cached_property
    def investigations(self) -> Investigations:
        from seenit.app.investigations import Investigations

        return Investigations(self._resources, self._investigator)

    @cached_property
    def tokens(self) -> Tokens:
        from seenit.access.tokens import Tokens

        return Tokens(self._resources)

    @cached_property
    def accounts(self) -> Accounts:
        from seenit.access.accounts import Accounts

        return Accounts(self._resources, lambda name: bool(self._session_store.of_user(name)))

    @cached_property
    def terminals(self) -> Terminals:
        from seenit.access.terminals import Terminals

        return Terminals(self._resources)

    @cached_property
    def audit(self) -> Audit:
        from seenit.access.audit import Audit

        return Audit(self._resources)

    @cached_property
    def alerts(self) -> Alerts:
        from seenit.intake.alerts import Alerts

        return Alerts(self._resources)

    @cached_property
    def transfer(self) -> AuditedTransfer:
        from seenit.app.audited import AuditedTransfer

        return AuditedTransfer(self._resources)

    @cached_property
    def intake(self) -> Intake:
        from seenit.app.arrivals import on_arrivals
        from seenit.intake.service import Intake

        # It keeps the senders' budgets, so threads that ask together must get the same one.
        made: Intake = vars(self).setdefault("intake", Intake(self._resources, partial(on_arrivals, self._resources)))
        return made

    @cached_property
    def notices(self) -> Notices:
        from seenit.notices.service import Notices

        return Notices(self._resources)

    @cached_property
    def work(self) -> Work:
        from seenit.work.service import Work

        return Work(self._resources)

    @cached_property
    def _session_store(self) -> SessionStore:
        from seenit.users.session_stores import session_store_for

        return session_store_for(self.settings, self._resources.database)

    @cached_property
    def _investigator(self) -> Investigator:
        from seenit.app.starting import Investigator
        from seenit.llm import build_model

        return Investigator(self._resources, self.users, self._build_model or build_model)
