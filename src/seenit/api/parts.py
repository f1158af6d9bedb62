"""Every part of the API, by the attributes that lead to it."""

from collections.abc import Iterator

from seenit.api.alerts import AlertsApi
from seenit.api.audit import AuditApi
from seenit.api.everyday import Api
from seenit.api.intake import IntakeApi
from seenit.api.investigations import InvestigationsApi
from seenit.api.memories import MemoriesApi
from seenit.api.notices import NoticesApi
from seenit.api.operation import Operation, operations_of
from seenit.api.problems import FixesApi, ProblemsApi
from seenit.api.tokens import TokensApi
from seenit.api.transfer import TransferApi
from seenit.api.users import SessionsApi, UsersApi
from seenit.api.work import WorkApi

PARTS: dict[str, type] = {
    "": Api,
    "problems": ProblemsApi,
    "fixes": FixesApi,
    "memories": MemoriesApi,
    "investigations": InvestigationsApi,
    "users": UsersApi,
    "tokens": TokensApi,
    "audit": AuditApi,
    "alerts": AlertsApi,
    "transfer": TransferApi,
    "intake": IntakeApi,
    "notices": NoticesApi,
    "work": WorkApi,
    "users.sessions": SessionsApi,
}


def all_operations() -> Iterator[tuple[str, Operation]]:
    """Each with the name of its part."""
    return ((part, one) for part, protocol in PARTS.items() for one in operations_of(protocol))


def part_of(api: object, part: str) -> object:
    for name in filter(None, part.split(".")):
        api = getattr(api, name)
    return api
