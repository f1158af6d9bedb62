"""Bring in what a team already knows. A stack trace with a resolution becomes a problem; the rest, memories."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import sqlalchemy as sa

from seenit import checks
from seenit.app import diagnosing
from seenit.app.importing import archive
from seenit.app.importing.documents import read_document
from seenit.app.importing.github import read_issues
from seenit.app.importing.notes import Note
from seenit.app.importing.tables import check_columns, read_table
from seenit.app.reports import Imported, Progress, Skipped
from seenit.errors import InputError, UnavailableError
from seenit.failures.reading import Sighting, read_failures
from seenit.files import read_text
from seenit.memories import writing
from seenit.memories.filters import tag
from seenit.memories.model import Draft, MemoryFields
from seenit.problems import corrections
from seenit.problems.fixes import draft_fix
from seenit.problems.model import Place
from seenit.problems.recognition import Recognizer
from seenit.resources import Resources
from seenit.search.backfill import backfill
from seenit.search.change import Change
from seenit.store.tables import fixes, memories, tags

_DOCUMENTS, _TABLES, _JSON = (".md", ".markdown", ".mdx"), (".csv", ".tsv"), (".json", ".jsonl")
_BATCH = 50
_FROM_ORIGIN = sa.select(*memories.c["id", "hash", "superseded_at"]).join(tags).where(tags.c.tag == sa.bindparam("tag"))


class _DryRunError(Exception):
    """Raised inside a transaction to undo it."""


def import_paths(
    resources: Resources,
    paths: Sequence[Path],
    columns: Mapping[str, str],
    day_first: bool | None,
    dry_run: bool,
    progress: Progress,
) -> Imported:
    """Every file is read before anything is stored, so a file that cannot be understood stops the whole import."""
    check_columns(columns)
    tally, notes, exports = Imported(), list[Note](), list[Path]()
    for path, was_named in _files(paths):
        try:
            if _is_export(path):
                exports.append(path)
                continue
            for item in _read(path, columns, day_first, resources):
                notes.append(item) if isinstance(item, Note) else tally.skipped.append(item)
        except InputError as error:
            if was_named:
                raise InputError(f"Cannot import {path}: {error}.") from None
            tally.skipped.append(Skipped(str(path), str(error)))
    for path in exports:
        _restore(resources, path, tally, dry_run, progress)
    with resources.index.changes() as next_change:
        for start in range(0, len(notes), _BATCH):
            with suppress(_DryRunError), next_change() as change:
                for note in notes[start : start + _BATCH]:
                    _store(resources, change, note, tally)
                if dry_run:
                    raise _DryRunError
            progress(min(start + _BATCH, len(notes)), len(notes))
    return tally


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    for path in (path.expanduser() for path in paths):
        if not path.exists():
            raise InputError(f"Cannot import {path}: there is no such file or folder.")
        if not path.is_dir():
            yield path, True
        for inner in sorted(path.rglob("*")) if path.is_dir() else ():
            is_hidden = any(part.startswith(".") or part == "node_modules" for part in inner.relative_to(path).parts)
            if inner.is_file() and not is_hidden and inner.suffix.lower() in (*_DOCUMENTS, *_TABLES, *_JSON):
                yield inner, False


def _is_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return archive.HEADER_KEY.encode() in file.read(80).replace(b"\0", b"")
    return False


def _read(path: Path, columns: Mapping[str, str], day_first: bool | None, resources: Resources) -> list[Note | Skipped]:
    suffix, zone = path.suffix.lower(), resources.settings.log_timezone
    if suffix in _DOCUMENTS:
        return [read_document(path, read_text(path, 2_000_000), day_first, zone)]
    if suffix in _TABLES:
        return list(read_table(path, read_text(path), columns, day_first, zone))
    if suffix in _JSON:
        return list(read_issues(path, read_text(path)))
    raise InputError(f"Seenit reads {', '.join((*_DOCUMENTS, *_TABLES, *_JSON))} files")


def _restore(resources: Resources, path: Path, tally: Imported, dry_run: bool, progress: Progress) -> None:
    try:
        with path.open("rb") as file, resources.index.change_and_queue() as change:
            archive.restore(change, archive.lines_of(file), tally)
            if dry_run:
                raise _DryRunError
    except _DryRunError:
        return
    except InputError as error:
        raise InputError(f"Cannot import {path}: {error}. Nothing of it was stored.") from None
    corrections.rebuild_signatures(resources)
    done = 0
    with suppress(UnavailableError):  # The queued job builds the vectors later.
        for size in backfill(resources.database, resources.index):
            done += size
            progress(done, max(done, len(change.added)))


def _store(resources: Resources, change: Change, note: Note, tally: Imported) -> None:
    before = (tally.problems, tally.memories)
    try:
        sighting = _only_trace(note)
        if sighting:
            tally.problems += _store_problem(resources, change, note, sighting)
        if note.keeps_text or not sighting:
            tally.memories += _store_memory(resources, change, note)
        tally.unchanged += before == (tally.problems, tally.memories)
    except InputError as error:
        tally.skipped.append(Skipped(note.origin, str(error)))


def _only_trace(note: Note) -> Sighting | None:
    """With two different traces there is no telling which one the resolution is for."""
    if not note.resolution or not note.symptoms.strip():
        return None
    traces = [sighting for sighting in read_failures(note.symptoms).sightings() if sighting.failure.frames]
    return replace(traces[0], marks=[(None, 0)]) if len(traces) == 1 else None


def _store_problem(resources: Resources, change: Change, note: Note, sighting: Sighting) -> bool:
    place = Place(checks.name("service", note.labels.get("service")))
    text = (note.resolution or "")[: checks.LONGEST_TEXT - 2_100]
    cited = text if note.link or note.origin in text else f"{text}\n(from {Path(note.origin).name})"
    fix = draft_fix(
        cited, note.cause and note.cause[: checks.LONGEST_TEXT], note.link, place, user=note.author, agent=None
    )
    known = Recognizer(resources).decide_by_words(change.connection, sighting).problem_id
    if known and change.connection.scalar(
        sa.select(fixes.c.id).where(fixes.c.problem_id == known, fixes.c.text == fix["text"])
    ):
        return False
    at = note.created_at or note.resolved_at or resources.clock()
    dated = replace(sighting, marks=[(at.isoformat() if note.created_at else None, crc32(note.origin.encode()))])
    diagnosing.learn_as(resources, change, dated, known, fix, place, at, fixed_at=note.resolved_at)
    return True


def _store_memory(resources: Resources, change: Change, note: Note) -> bool:
    """A changed document supersedes its earlier self."""
    origin = checks.required_text("origin", note.origin[:2_000], 2_000)
    content = checks.required_text("text", note.content, writing.LONGEST_CONTENT)
    earlier = change.connection.execute(_FROM_ORIGIN, {"tag": tag("origin", origin)}).all()
    current = {row.id for row in earlier if not row.superseded_at}
    if any(row.hash == writing.content_hash(content) and (row.id in current or not current) for row in earlier):
        return False
    fields = MemoryFields(memory_type=note.memory_type, labels=note.labels)
    draft = Draft(
        content,
        fields,
        f"/team/{note.labels['source']}s",
        author=note.author,
        origin=origin,
        created_at=note.created_at,
        is_derived=True,
    )
    now = resources.clock()
    memory = writing.save(change, draft, now)
    if memory and current:
        writing.supersede(change, sorted(current - {memory.id}), memory, now)
    return memory is not None
