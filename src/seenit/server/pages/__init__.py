"""The web pages: templates rendered on the server, one stylesheet and one script."""

from fastapi import APIRouter, FastAPI
from fastapi.staticfiles import StaticFiles

from seenit.server.pages.rendering import STATIC
from seenit.server.pages.routes import (
    alerts,
    audit,
    diagnose,
    fixes,
    investigations,
    login,
    me,
    memories,
    memory_list,
    now,
    own_tokens,
    problem_list,
    problems,
    provider,
    terminal,
    tokens,
    unsent,
)

ROUTERS: list[APIRouter] = [
    module.router
    for module in (
        login,
        now,
        diagnose,
        alerts,
        problem_list,
        problems,
        fixes,
        investigations,
        memory_list,
        memories,
        me,
        tokens,
        provider,
        terminal,
        unsent,
        own_tokens,
        audit,
    )
]


def add_pages(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
