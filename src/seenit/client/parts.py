"""The parts of `Client`, each loaded when it is first used. Most are their protocols as they stand."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, cast

from seenit.app.base import BaseSeenit
from seenit.client.transport import Transport, remote

if TYPE_CHECKING:
    from seenit.api.alerts import AlertsApi
    from seenit.api.audit import AuditApi
    from seenit.api.intake import IntakeApi
    from seenit.api.memories import MemoriesApi
    from seenit.api.notices import NoticesApi
    from seenit.api.problems import FixesApi, ProblemsApi
    from seenit.api.tokens import TokensApi
    from seenit.api.work import WorkApi
    from seenit.client.investigations import RemoteInvestigations
    from seenit.client.transfer import RemoteTransfer
    from seenit.client.users import RemoteUsers


class RemoteParts(BaseSeenit):
    _transport: Transport

    @cached_property
    def problems(self) -> ProblemsApi:
        from seenit.api.problems import ProblemsApi

        return cast(ProblemsApi, remote(ProblemsApi, self._transport))

    @cached_property
    def fixes(self) -> FixesApi:
        from seenit.api.problems import FixesApi

        return cast(FixesApi, remote(FixesApi, self._transport))

    @cached_property
    def memories(self) -> MemoriesApi:
        from seenit.api.memories import MemoriesApi

        return cast(MemoriesApi, remote(MemoriesApi, self._transport))

    @cached_property
    def investigations(self) -> RemoteInvestigations:
        from seenit.client.investigations import RemoteInvestigations

        return cast(RemoteInvestigations, remote(RemoteInvestigations, self._transport))

    @cached_property
    def users(self) -> RemoteUsers:
        from seenit.client.users import RemoteUsers

        return cast(RemoteUsers, remote(RemoteUsers, self._transport))

    @cached_property
    def tokens(self) -> TokensApi:
        from seenit.api.tokens import TokensApi

        return cast(TokensApi, remote(TokensApi, self._transport))

    @cached_property
    def audit(self) -> AuditApi:
        from seenit.api.audit import AuditApi

        return cast(AuditApi, remote(AuditApi, self._transport))

    @cached_property
    def alerts(self) -> AlertsApi:
        from seenit.api.alerts import AlertsApi

        return cast(AlertsApi, remote(AlertsApi, self._transport))

    @cached_property
    def transfer(self) -> RemoteTransfer:
        from seenit.client.transfer import RemoteTransfer

        return cast(RemoteTransfer, remote(RemoteTransfer, self._transport))

    @cached_property
    def intake(self) -> IntakeApi:
        from seenit.api.intake import IntakeApi

        return cast(IntakeApi, remote(IntakeApi, self._transport))

    @cached_property
    def notices(self) -> NoticesApi:
        from seenit.api.notices import NoticesApi

        return cast(NoticesApi, remote(NoticesApi, self._transport))

    @cached_property
    def work(self) -> WorkApi:
        from seenit.api.work import WorkApi

        return cast(WorkApi, remote(WorkApi, self._transport))
