"""Progress on standard error, for work that turns out to be long. Only a terminal is shown any."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0


class _Bar:
    def __init__(self, label: str, in_bytes: bool) -> None:
        self._label, self._in_bytes = label, in_bytes
        self._state: tuple[int, int | None] = (0, None)
        self.ended = threading.Event()

    def update(self, done: int, total: int | None = None) -> None:
        self._state = done, total

    def show(self) -> None:
        if self.ended.wait(QUIET_SECONDS):
            return
        from rich import filesize
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        amount = filesize.decimal if self._in_bytes else "{:,}".format
        columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[done]}"), TimeElapsedColumn()
        # Standard output may be a file, and what is printed meanwhile must still go there.
        bar = Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, auto_refresh=False
        )
        task = bar.add_task(self._label, total=None, done="")
        with bar:
            while not self.ended.is_set():
                done, total = self._state
                text = f"{amount(done)} of {amount(total)}" if total else amount(done) if done else ""
                # A full bar would stop its clock, though the work may have more to do.
                bar.update(task, total=total, completed=min(done, (total or 0) * 0.999), done=text, refresh=True)
                self.ended.wait(0.1)


@contextmanager
def progress_bar(label: str, *, in_bytes: bool = False) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a cheap call that takes how much is done, and the total if it is known.

    Work that never calls it still shows its label and a clock. The bar is gone when the block ends.
    """
    bar = _Bar(label, in_bytes)
    if not (sys.stderr and sys.stderr.isatty()):
        yield bar.update
        return
    (showing := threading.Thread(target=bar.show, daemon=True)).start()
    try:
        yield bar.update
    finally:
        bar.ended.set()
        showing.join()
