"""How work deep inside a call says that it may be long. The command line shows it; in a program, nothing does."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Update = Callable[[int, int | None], None]
"""Takes how much is done, and the total if it is known."""
Display = Callable[[str], AbstractContextManager[Update]]

_display: Display | None = None


def show_long_work_with(display: Display) -> None:
    global _display
    _display = display


def long_work(label: str) -> AbstractContextManager[Update]:
    return _display(label) if _display else nullcontext(lambda done, total: None)
