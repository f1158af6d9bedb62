"""`users` and `users.sessions`. On a server they reach the caller's own data only."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any, Protocol

from seenit.access.roles import Permission
from seenit.api.operation import operation
from seenit.users.loading import LoadsUsers
from seenit.users.preferences import Preferences, Suggestion
from seenit.users.profile import Document


class SessionsApi(Protocol):
    @operation("POST", "/me/sessions", Permission.OWN_DATA, status=201, from_wire=itemgetter("session_id"))
    def create(self, user: str) -> str: ...

    @operation("GET", "/me/sessions/{session_id}", Permission.OWN_DATA)
    def get(self, session_id: str, *, user: str | None = None) -> Document: ...

    @operation("PATCH", "/me/sessions/{session_id}", Permission.OWN_DATA, body="updates")
    def update(self, session_id: str, updates: Mapping[str, Any], *, user: str | None = None) -> Document: ...

    @operation("DELETE", "/me/sessions/{session_id}", Permission.OWN_DATA)
    def end(self, session_id: str, *, user: str | None = None) -> None: ...


class UsersApi(LoadsUsers, Protocol):
    @property
    def sessions(self) -> SessionsApi: ...

    @operation("GET", "/me", Permission.READ, from_wire=itemgetter("name"))
    def me(self) -> str: ...

    @operation("GET", "/me/profile", Permission.OWN_DATA)
    def profile(self, user: str | None = None) -> Document: ...

    @operation("GET", "/me/profile/version", Permission.OWN_DATA)
    def profile_version(self, user: str | None = None) -> int: ...

    @operation("PATCH", "/me/profile", Permission.OWN_DATA, body="updates")
    def update_profile(
        self, user: str | None, updates: Mapping[str, Any], *, version: int | None = None
    ) -> Document: ...

    @operation("PATCH", "/profiles", Permission.OWN_DATA, body="profiles")
    def update_profiles(self, profiles: Mapping[str, Mapping[str, Any]]) -> dict[str, bool]:
        """Only an admin may name anyone else."""

    @operation("GET", "/me/patterns", Permission.OWN_DATA)
    def habits(self, user: str | None = None) -> Document: ...

    @operation("POST", "/me/interactions", Permission.OWN_DATA, status=201)
    def record_interaction(
        self, user: str | None, interaction_type: str, context: Mapping[str, Any] | None = None
    ) -> None: ...

    @operation("GET", "/me/preferences", Permission.READ)
    def preferences(self, user: str | None = None, *, session_id: str | None = None) -> Preferences: ...

    @operation("GET", "/me/suggestions", Permission.OWN_DATA)
    def suggestions(self, user: str | None = None) -> list[Suggestion]: ...

    @operation("POST", "/me/suggestions", Permission.OWN_DATA, status=201)
    def suggest(self, user: str | None, updates: Mapping[str, Any], reason: str) -> None: ...

    @operation("POST", "/me/suggestions/{suggestion_id}/confirm", Permission.OWN_DATA)
    def confirm(self, user: str | None, suggestion_id: str) -> Document: ...

    @operation("DELETE", "/me/suggestions/{suggestion_id}", Permission.OWN_DATA)
    def dismiss(self, user: str | None, suggestion_id: str) -> None: ...
