"""Where sessions live: in the store, or in Redis or Valkey."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Protocol

import sqlalchemy as sa

from seenit.errors import SettingsError, UnavailableError
from seenit.extras import require
from seenit.settings import Settings
from seenit.store.database import Database
from seenit.store.tables import sessions
from seenit.users.profile import Document

Edit = Callable[[Document | None], Document | None]
"""Takes the stored session, if any, and returns what to store, or None to delete it. It may be called again."""


class SessionStore(Protocol):
    def change(self, session_id: str, edit: Edit) -> None:
        """Atomically, so that concurrent changes lose nothing."""

    def of_user(self, user: str) -> list[str]: ...

    def check(self) -> None: ...

    def close(self) -> None: ...


class StoredSessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def change(self, session_id: str, edit: Edit) -> None:
        this = sessions.c.id == session_id
        with self._database.write() as connection:
            before = connection.scalar(sa.select(sessions.c.document).where(this).with_for_update())
            after = edit(before)
            if after is None:
                connection.execute(sessions.delete().where(this))
                return
            row = {
                "id": session_id,
                "user_id": after["user_id"],
                "document": after,
                "expires_at": datetime.fromisoformat(after["expires_at"]),
            }
            connection.execute(sessions.update().where(this) if before else sessions.insert(), row)

    def of_user(self, user: str) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(sa.select(sessions.c.id).where(sessions.c.user_id == user)))

    def check(self) -> None:
        pass

    def close(self) -> None:
        pass


class RedisSessions:
    def __init__(self, url: str, lifetime: timedelta) -> None:
        require("redis", "redis")
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        try:
            # One retry replaces a connection that a restart has closed.
            self._redis = redis.Redis.from_url(
                url, socket_timeout=5, socket_connect_timeout=2, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            raise SettingsError("SEENIT_REDIS_URL must look like redis://host:6379/0.") from None
        self._lifetime = lifetime

    def change(self, session_id: str, edit: Edit) -> None:
        key = f"seenit:session:{session_id}"

        def attempt(pipeline: Any) -> None:
            before = json.loads(stored) if (stored := pipeline.get(key)) else None
            after = edit(before)
            pipeline.multi()
            if after:
                pipeline.set(key, json.dumps(after), px=self._lifetime)
                pipeline.sadd(_user_key(after["user_id"]), session_id).pexpire(
                    _user_key(after["user_id"]), self._lifetime
                )
            elif before:
                pipeline.delete(key).srem(_user_key(before["user_id"]), session_id)

        with _reaching():
            self._redis.transaction(attempt, key)

    def of_user(self, user: str) -> list[str]:
        with _reaching():
            return [session_id.decode() for session_id in self._redis.sscan_iter(_user_key(user))]

    def check(self) -> None:
        with _reaching():
            self._redis.ping()

    def close(self) -> None:
        self._redis.close()


def session_store_for(settings: Settings, database: Database) -> SessionStore:
    if not settings.redis_url:
        return StoredSessions(database)
    return RedisSessions(settings.redis_url.get_secret_value(), timedelta(minutes=settings.session_minutes))


def _user_key(user: str) -> str:
    return f"seenit:sessions-of:{hashlib.sha256(user.encode()).hexdigest()[:32]}"


@contextmanager
def _reaching() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise UnavailableError(f"Cannot use Redis ({type(error).__name__}).") from error
