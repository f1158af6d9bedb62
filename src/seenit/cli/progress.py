"""Progress on standard error, for work that turns out to be long. Only a terminal is shown any."""

import atexit
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from seenit.support.long_work import Update

QUIET_SECONDS = 1.0


class _Work:
    def __init__(self, label: str, in_bytes: bool) -> None:
        self.label, self.in_bytes = label, in_bytes
        self.state: tuple[int, int | None] = (0, None)

    def update(self, done: int, total: int | None = None) -> None:
        self.state = done, total


class _Bar:
    """One line, for the latest piece of work that is still going on."""

    def __init__(self, first: _Work) -> None:
        self.works, self._first_label = [first], first.label
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        self._thread.start()
        atexit.register(self.end)  # Work on another thread may never finish, and the cursor must come back.

    def end(self) -> None:
        atexit.unregister(self.end)
        self._ended.set()
        self._thread.join()

    def _draw(self) -> None:
        if self._ended.wait(QUIET_SECONDS):
            return
        from rich import filesize
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[done]}"), TimeElapsedColumn()
        # Standard output may be a file, and what is printed meanwhile must still go there.
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, auto_refresh=False
        )
        bar.add_task(self._first_label, total=None, done="")
        with bar:
            while not self._ended.is_set() and (latest := self.works[-1:]):
                [work], [task] = latest, bar.tasks
                (done, total), amount = work.state, filesize.decimal if work.in_bytes else "{:,}".format
                task.description, task.completed, task.total = work.label, done, total or None
                task.fields["done"] = f"{amount(done)} of {amount(total)}" if total else amount(done) if done else ""
                bar.refresh()
                self._ended.wait(0.1)


_bar: _Bar | None = None
_CHANGING = threading.Lock()


@contextmanager
def progress_bar(label: str, *, in_bytes: bool = False) -> Iterator[Update]:
    """Yields a cheap call that takes how much is done. Work that never calls it still shows its label and a clock.

    Work that begins meanwhile takes the line over until it ends. The line is gone when all the work has ended.
    """
    global _bar
    work = _Work(label, in_bytes)
    if not (sys.stderr and sys.stderr.isatty()):
        yield work.update
        return
    with _CHANGING:
        if _bar:
            _bar.works.append(work)
        bar = _bar = _bar or _Bar(work)
    try:
        yield work.update
    finally:
        with _CHANGING:
            bar.works.remove(work)
            if not bar.works:
                _bar = None
                bar.end()
