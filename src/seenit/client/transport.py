"""Requests to a Seenit server, with its errors turned back into ours."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

import httpcore
import msgspec

from seenit.api.operation import Operation
from seenit.client.connections import pool_for
from seenit.client.encoding import Request, request_for, result_of
from seenit.errors import ConflictError, ForbiddenError, InputError, NotFoundError, SettingsError, UnavailableError
from seenit.memories.model import AGENT_PREFIX
from seenit.redaction import without_secrets
from seenit.settings import Settings

log = logging.getLogger(__name__)

_ERRORS = {
    400: InputError,
    401: ForbiddenError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: InputError,
}
_UNREACHABLE = (
    httpcore.NetworkError,
    httpcore.TimeoutException,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.UnsupportedProtocol,
    UnicodeError,
)
_SECONDS, _SLOW_SECONDS, _CONNECT_SECONDS = 120, 3_600, 10


class Transport:
    def __init__(self, settings: Settings) -> None:
        if not settings.url or not settings.token:
            raise SettingsError("Using a server needs both SEENIT_URL and SEENIT_TOKEN, or `seenit login URL`.")
        self._name = without_secrets(settings.url)
        token = settings.token.get_secret_value().strip()
        if not (token.isascii() and token.isprintable()):
            raise SettingsError("SEENIT_TOKEN does not look like a token.")
        self._settings = settings
        self._server, self._pool = urlsplit(settings.url), pool_for(settings.url)
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "*/*", "User-Agent": "seenit"}
        self._warned_of: set[str] = set()

    def close(self) -> None:
        self._pool.close()

    def call(self, operation: Operation, arguments: Mapping[str, Any]) -> Any:
        request = request_for(operation, self._completed(operation, arguments))
        with self._answering(request, is_slow=operation.is_slow) as response:
            return result_of(operation, json.loads(response.read()))

    def lines(self, operation: Operation, arguments: Mapping[str, Any]) -> Iterator[str]:
        with self._answering(request_for(operation, self._completed(operation, arguments)), is_slow=True) as response:
            unfinished = b""
            for chunk in response.iter_stream():
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                yield from (line.decode() for line in lines)
            yield from unfinished.decode().splitlines()

    def forget_holder(self) -> None:
        with self._answering(Request("DELETE", "/me")) as response:
            response.read()

    @cached_property
    def _holder(self) -> str:
        with self._answering(Request("GET", "/me")) as response:
            return str(json.loads(response.read())["data"]["name"])

    def _completed(self, operation: Operation, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Without who is asking, and with this machine's settings for where something happened."""
        completed = dict(arguments)
        if user := completed.pop(operation.caller, None):
            self._check_user(operation, user, is_private=bool(arguments.get("private")))
        # In a GET these are filters, which have no default.
        for name in ("service", "env", "release") if operation.method == "POST" else ():
            if name in completed:
                completed[name] = completed[name] or getattr(self._settings, name)
        return completed

    def _check_user(self, operation: Operation, user: str, *, is_private: bool) -> None:
        """Someone else's own data is refused. A name that only signs a call gives way to the token's."""
        if user.removeprefix(AGENT_PREFIX) == self._holder:
            return
        parameter = operation.signature.parameters[operation.caller]
        if is_private or parameter.kind is not parameter.KEYWORD_ONLY or operation.caller != "user":
            raise ForbiddenError(f"This token is {self._holder}'s, so it cannot reach the private data of {user}.")
        if user not in self._warned_of:
            self._warned_of.add(user)
            log.warning("The server takes this for a call by %s, whose token it is, and not by %s.", self._holder, user)

    @contextmanager
    def _answering(self, request: Request, *, is_slow: bool = False) -> Iterator[httpcore.Response]:
        seconds = _SLOW_SECONDS if is_slow else _SECONDS
        timeout = {"connect": _CONNECT_SECONDS, "read": seconds, "write": seconds, "pool": seconds}
        try:
            host = self._server.netloc.rpartition("@")[2].encode("idna").decode()
            url = f"{self._server.scheme}://{host}{quote(self._server.path, safe='/%')}/api/v1{request.target}"
            headers = {"Host": host, **self._headers}
            if isinstance(request.body, bytes):
                headers["Content-Type"] = "application/json"
            with self._pool.stream(
                request.method,
                url,
                headers=list(headers.items()),
                content=request.body,
                extensions={"timeout": timeout},
            ) as response:
                if 200 <= response.status < 300:
                    yield response
                    return
                message = json.loads(response.read())["error"]["message"]
        except _UNREACHABLE as error:
            raise UnavailableError(f"Cannot reach the server at {self._name} ({type(error).__name__}).") from None
        except (ValueError, KeyError, TypeError, msgspec.ValidationError):
            raise UnavailableError(f"{self._name} does not answer as a Seenit server does.") from None
        if response.status == 401:
            message += f" Yours may have expired or been revoked. `seenit login {self._name}` signs a terminal in."
        raise _ERRORS.get(response.status, UnavailableError)(message)


class Remote:
    """A part of the API whose operations go through a transport."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport


def remote(part: type, transport: Transport) -> object:
    """`part` is a protocol, or a subclass of it and of `Remote`."""
    kind = part if issubclass(part, Remote) else type(part.__name__, (Remote, part), {"__module__": __name__})
    return kind(transport)
