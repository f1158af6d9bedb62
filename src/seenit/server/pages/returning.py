"""After signing in, go on to the page that was asked for, such as the investigation in a notification."""

import re
from urllib.parse import quote, unquote

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seenit.server.pages.security import set_cookie

WANTED_COOKIE = "seenit_wanted"
UNSENT_PAGE = "/unsent"
# A path on this site, so that neither the cookie nor a form can send anyone elsewhere.
# The bound keeps a cookie or a redirect within what browsers and proxies take.
_OWN = re.compile(r"/(\w[\w/-]*)?(\?[!-~]{0,1000})?", re.ASCII)
# Not what a page fetches by itself, such as its progress, nor a download.
_WORTH_RETURNING_TO = re.compile(r"/[a-z]+(/[0-9a-f-]{1,40}(/edit)?|/new)?")
_SECONDS = 1_800


class RememberWanted:
    """Outside the gate, which is what turns a visitor away."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_remembering(message: Message) -> None:
            if message.get("status") == 303 and (headers := MutableHeaders(scope=message))["location"] == "/login":
                carrier = Response()
                remember_wanted(request := Request(scope), carrier, address_of(request))
                headers.append("set-cookie", carrier.headers["set-cookie"])
            await send(message)

        is_wanted = scope.get("method") == "GET" and _WORTH_RETURNING_TO.fullmatch(scope["path"])
        await self._app(scope, receive, send_remembering if is_wanted else send)


def address_of(request: Request) -> str:
    return request.url.path + (request.url.query and f"?{request.url.query}")


def is_own_page(address: str) -> bool:
    return bool(_OWN.fullmatch(address))


def remember_wanted(request: Request, response: Response, address: str) -> None:
    set_cookie(request, response, WANTED_COOKIE, quote(address if is_own_page(address) else "/", safe=""), _SECONDS)


def wanted_page(request: Request) -> str:
    return address if is_own_page(address := unquote(request.cookies.get(WANTED_COOKIE, ""))) else "/"
