"""The `seenit` command. Each subcommand is a few lines over a public call."""

import gc
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

# Each module adds its commands, in the order in which the help lists them.
COMMANDS = {
    "diagnosing": ("diagnose",),
    "wrapping": ("run",),
    "fixing": ("fix", "learn", "worked", "failed", "fixes"),
    "problems": ("list", "show", "top", "merge", "split", "forget"),
    "demo": ("demo",),
    "serving": ("serve", "mcp", "token"),
    "notices": ("mute", "unmute", "notices"),
    "work": ("ci", "commits"),
    "hook": ("hook",),
    "memories": ("remember", "recall", "memory"),
    "investigating": ("investigate", "approve", "issue", "investigations"),
    "users": ("users",),
    "login": ("login", "logout", "audit"),
    "store": ("import", "export", "reindex", "doctor"),
    "redacting": ("redact",),
}
_SERVERS = ("serve", "mcp", "demo")


def main() -> None:
    """Load only the command that is asked for. Help, completion and a misspelt command need them all."""
    asked = sys.argv[1] if len(sys.argv) > 1 else None
    if asked not in _SERVERS:
        # Nearly all that a command makes lives as long as it does, so looking for garbage every 700 objects finds none.
        gc.set_threshold(200_000, 2, 2)
    base = _load([module for module, names in COMMANDS.items() if asked in names] or COMMANDS)
    try:
        base.run_app()
    finally:
        gc.freeze()  # Nor is there any need to look on the way out.


def _load(modules: Iterable[str]) -> Any:
    for module in modules:
        import_module(f"{__name__}.{module}")
    return import_module(f"{__name__}.base")


def __getattr__(name: str) -> Any:
    """`app` is the Typer application, with every command."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _load(COMMANDS).app
