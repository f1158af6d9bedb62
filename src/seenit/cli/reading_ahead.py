"""Read large files on another core, while this process opens the store and loads what a new failure needs."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import FileIO
from typing import TYPE_CHECKING

from seenit.app.base import BaseSeenit
from seenit.cli.inputs import with_reports_read
from seenit.cli.progress import progress_bar
from seenit.errors import SeenitError, UnavailableError
from seenit.failures.reading import Tally
from seenit.failures.text import Text
from seenit.intake.junit import read_log_or_report

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# Less than this is read before another process would pay for itself.
FEWEST_BYTES = 10_000_000


@contextmanager
def reading(sources: Sequence[Text]) -> Iterator[Callable[[BaseSeenit], Sequence[Text | Tally]]]:
    """Enter it before any thread starts or the store opens. It yields a call that gives the logs to diagnose."""
    files = [one for one in sources if isinstance(one, FileIO) and one.seekable()]
    size = sum(os.fstat(file.fileno()).st_size for file in files)
    # Forking is safe only on Linux, and starting Python again would cost what this saves.
    if size < FEWEST_BYTES or len(files) < len(sources) or sys.platform != "linux":
        yield lambda seen: with_reports_read(sources)
        return
    import multiprocessing

    ours, theirs = multiprocessing.Pipe(duplex=False)
    # The reader closes `sys.stdin` as it starts, so it gets file objects of its own.
    own_files = [FileIO(file.fileno(), closefd=False) for file in files]
    reader = multiprocessing.get_context("fork").Process(target=_read, args=(own_files, ours, theirs))
    reader.start()
    theirs.close()

    def logs(seen: BaseSeenit) -> Sequence[Tally]:
        with progress_bar("Reading", in_bytes=True) as show:
            for load in _loads(seen):
                if not ours.poll():
                    load()
            while not ours.poll(0.1):
                # Both processes share each file's position.
                show(sum(file.tell() for file in files), size)
        try:
            outcome: list[Tally] | Exception = ours.recv()
        except EOFError:
            raise UnavailableError("The process that was reading the log ended before it had finished.") from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    with ours:
        try:
            yield logs
        finally:
            reader.terminate()
            reader.join()


def _read(files: Sequence[FileIO], parents_end: "Connection", ours: "Connection") -> None:
    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    outcome: list[Tally] | Exception
    try:
        outcome = list(map(read_log_or_report, with_reports_read(files, shows_progress=False)))
    except (SeenitError, OSError) as error:
        outcome = error
    with suppress(BrokenPipeError):
        ours.send(outcome)


def _loads(seen: BaseSeenit) -> Sequence[Callable[[], object]]:
    if seen.settings.url:
        return ()
    from seenit.app.loading_ahead import loads_for

    return loads_for(seen)
