"""What a user is doing now. A session ends some minutes after its last use."""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

from seenit import checks
from seenit.errors import InputError, NotFoundError
from seenit.resources import Resources
from seenit.store.tables import sessions
from seenit.users.habit_formulas import SESSION_ENDED, SESSION_STARTED
from seenit.users.habits import Habits
from seenit.users.profile import Document, merged, updated
from seenit.users.session_stores import SessionStore

_APPENDED = ("messages", "items_viewed")
_OURS = ("session_id", "user_id", "started_at", "last_activity", "expires_at")
_MOST_ITEMS = 500


class Sessions:
    """`Seenit.users.sessions`. With `user`, a call reaches only that user's sessions; without, the id is the key."""

    def __init__(self, resources: Resources, habits: Habits, store: SessionStore) -> None:
        self._resources = resources
        self._habits = habits
        self._store = store
        self._lifetime = timedelta(minutes=resources.settings.session_minutes)

    def create(self, user: str) -> str:
        user, session_id = self._resources.user(user), secrets.token_hex(16)
        empty: Document = {
            "messages": [],
            "items_viewed": [],
            "current_intent": None,
            "session_overrides": {},
            "agent_results": {},
        }
        session = self._touched(
            {"session_id": session_id, "user_id": user, "started_at": self._resources.clock().isoformat(), **empty}
        )
        self._store.change(session_id, lambda _: session)
        self._habits.record(user, SESSION_STARTED)
        return session_id

    def get(self, session_id: str, *, user: str | None = None) -> Document:
        """Reading counts as activity."""
        return self._change(session_id, user, self._touched)

    def update(self, session_id: str, updates: Mapping[str, Any], *, user: str | None = None) -> Document:
        """Messages and viewed items are appended, an agent's result replaces its last, and the rest merges."""
        patch = checks.document("update", updates)
        if fixed := [key for key in _OURS if key in patch]:
            raise InputError(f"A session's {fixed[0]} cannot be changed.")
        if any(not isinstance(patch.get(key, {}), dict) for key in ("session_overrides", "agent_results")):
            raise InputError("session_overrides and agent_results are mappings.")
        return self._change(session_id, user, lambda session: self._touched(_patched(session, patch)))

    def end(self, session_id: str, *, user: str | None = None) -> None:
        session = self._change(session_id, user, lambda session: None)
        _record_end(self._habits, session, self._resources.clock())

    def _touched(self, session: Document) -> Document:
        now = self._resources.clock()
        return session | {"last_activity": now.isoformat(), "expires_at": (now + self._lifetime).isoformat()}

    def _change(self, session_id: str, user: str | None, edit: Callable[[Document], Document | None]) -> Document:
        missing = NotFoundError("That session has expired or does not exist. Start a new one.")
        result: Document = {}

        def checked(session: Document | None) -> Document | None:
            nonlocal result
            if (
                not session
                or user not in (None, session["user_id"])
                or datetime.fromisoformat(session["expires_at"]) <= self._resources.clock()
            ):
                raise missing
            edited = edit(session)
            result = edited or session
            return edited

        if not re.fullmatch(r"[0-9a-f]{32}", session_id):
            raise missing
        self._store.change(session_id, checked)
        return result


def sweep_sessions(resources: Resources, habits: Habits) -> None:
    """Redis expires its own."""
    with resources.database.write() as connection:
        expired = sessions.delete().where(sessions.c.expires_at <= resources.clock())
        documents = connection.scalars(expired.returning(sessions.c.document)).all()
    for session in documents:
        _record_end(habits, session, datetime.fromisoformat(session["last_activity"]))


def _record_end(habits: Habits, session: Document, at: datetime) -> None:
    minutes = (at - datetime.fromisoformat(session["started_at"])) / timedelta(minutes=1)
    habits.record(session["user_id"], SESSION_ENDED, {"duration_min": round(minutes, 2)}, at=at)


def _patched(session: Document, patch: Document) -> Document:
    session = dict(session)
    for key, value in patch.items():
        if key in _APPENDED:
            session[key] = (
                []
                if value is None
                else [*session[key], *(value if isinstance(value, list) else [value])][-_MOST_ITEMS:]
            )
        elif key == "session_overrides":
            session[key] = updated(session[key], value, "override")
        elif key == "agent_results":
            session[key] = {name: result for name, result in (session[key] | value).items() if result is not None}
        elif key == "current_intent":
            session[key] = value
        else:
            session = merged(session, {key: value})
    if len(json.dumps(session)) > 4 * checks.LARGEST_DOCUMENT:
        raise InputError(f"A session holds at most {4 * checks.LARGEST_DOCUMENT:,} characters.")
    return session
