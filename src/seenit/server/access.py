"""Who is calling, and what their role allows."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from fastapi import Depends, Request

from seenit.app.seenit import Seenit
from seenit.app.tokens import AGENT_PREFIX, TokenRole
from seenit.errors import ForbiddenError

COOKIE = "seenit_login"


class Permission(StrEnum):
    READ = "memories:read"
    WRITE = "memories:write"
    DELETE = "memories:delete"
    OWN_DATA = "use a profile and sessions"
    PROPOSE = "record fixes and outcomes"
    OPERATE = "diagnose, investigate, confirm fixes and merge"
    ADMINISTER = "forget, export and manage tokens"
    AS_AGENT = "use the agent routes"


_VIEWER = {Permission.READ, Permission.OWN_DATA}
_OPERATOR = _VIEWER | {Permission.WRITE, Permission.PROPOSE, Permission.OPERATE}
_PERMISSIONS = {
    TokenRole.VIEWER: _VIEWER,
    TokenRole.OPERATOR: _OPERATOR,
    TokenRole.ADMIN: _OPERATOR | {Permission.DELETE, Permission.ADMINISTER},
    TokenRole.AGENT: {Permission.READ, Permission.WRITE, Permission.PROPOSE, Permission.AS_AGENT},
}


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    role: TokenRole

    @property
    def agent(self) -> str | None:
        return self.name if self.role is TokenRole.AGENT else None

    @property
    def user(self) -> str:
        return AGENT_PREFIX + self.name if self.agent else self.name

    def may(self, permission: Permission) -> bool:
        return permission in _PERMISSIONS[self.role]

    def require(self, permission: Permission) -> "Caller":
        if not self.may(permission):
            raise ForbiddenError(f"The {self.role} role lacks the permission: {permission}.")
        return self


def needs(permission: Permission) -> Any:
    async def check(request: Request) -> Caller:
        caller: Caller = request.state.caller
        return caller.require(permission)

    return Depends(check)


async def _seenit(request: Request) -> Seenit:
    seen: Seenit = request.app.state.seen
    return seen


Seen = Annotated[Seenit, Depends(_seenit)]
Reader = Annotated[Caller, needs(Permission.READ)]
Writer = Annotated[Caller, needs(Permission.WRITE)]
Deleter = Annotated[Caller, needs(Permission.DELETE)]
Person = Annotated[Caller, needs(Permission.OWN_DATA)]
Proposer = Annotated[Caller, needs(Permission.PROPOSE)]
Operator = Annotated[Caller, needs(Permission.OPERATE)]
Admin = Annotated[Caller, needs(Permission.ADMINISTER)]
Agent = Annotated[Caller, needs(Permission.AS_AGENT)]
