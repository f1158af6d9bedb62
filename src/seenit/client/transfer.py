"""The client's `transfer`, which sends what it is given in batches."""

from collections.abc import Iterator, Sequence

from seenit.api.operation import Operation, operation_of
from seenit.api.results import Imported, Progress
from seenit.api.transfer import CommitFix, Note, TransferApi
from seenit.client.transport import Remote

# So that a request stays well under the server's limit on its body.
_MOST_NOTES, _MOST_CHARACTERS = 200, 500_000


class RemoteTransfer(Remote, TransferApi):
    def store_notes(
        self, notes: Sequence[Note], *, dry_run: bool = False, progress: Progress | None = None
    ) -> Imported:
        sizes = [len(note.content) + len(note.symptoms) + len(note.resolution or "") for note in notes]
        return self._in_batches(operation_of(TransferApi.store_notes), "notes", notes, sizes, dry_run, progress)

    def store_commits(
        self, commits: Sequence[CommitFix], *, dry_run: bool = False, progress: Progress | None = None
    ) -> Imported:
        sizes = [len(commit.text) + sum(map(len, commit.errors)) for commit in commits]
        return self._in_batches(operation_of(TransferApi.store_commits), "commits", commits, sizes, dry_run, progress)

    def _in_batches(
        self,
        operation: Operation,
        name: str,
        items: Sequence[object],
        sizes: Sequence[int],
        dry_run: bool,
        progress: Progress | None,
    ) -> Imported:
        tally = Imported()
        for batch in _batches(sizes):
            tally.add(self._transport.call(operation, {name: list(items[batch]), "dry_run": dry_run}))
            if progress:
                progress(batch.stop, len(items))
        return tally


def _batches(sizes: Sequence[int]) -> Iterator[slice]:
    start = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        if end - start == _MOST_NOTES or total > _MOST_CHARACTERS or end == len(sizes):
            yield slice(start, end)
            start, total = end, 0
