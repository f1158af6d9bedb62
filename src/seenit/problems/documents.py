"""What the search index holds about a problem."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from zlib import crc32

import sqlalchemy as sa

from seenit.failures.meanings import meanings
from seenit.failures.model import Category, Failure
from seenit.failures.packing import pack
from seenit.failures.reading import Sighting, reread
from seenit.failures.runtimes.trace import Site
from seenit.failures.shapes import shape_of
from seenit.failures.signature import VERSION, Signature, signature_of
from seenit.failures.values import Kind
from seenit.problems.membership import concerns_a_template, settle
from seenit.problems.model import IN_USE
from seenit.search.change import Change, Corpus, Entry
from seenit.search.words import as_words, terms_of
from seenit.store.tables import entries, fixes, parses, problems, signatures

_MOST_SITES = 30
_MOST_ANCHORS = 10
_RUNTIME_NAMES = {"javascript": "javascript node", "csharp": "csharp dotnet", "go": "go golang"}
_ANCHORS = (
    sa.select(signatures.c.id, signatures.c.text)
    .where(signatures.c.problem_id == sa.bindparam("id"), signatures.c.is_anchor)
    .order_by(signatures.c.id)
    .limit(_MOST_ANCHORS)
)
_PROBLEM = sa.select(*problems.c["title", "folded_into", "merged_into"]).where(problems.c.id == sa.bindparam("id"))
_FIXES_IN_USE = sa.select(*fixes.c["text", "cause", "service"]).where(
    fixes.c.problem_id == sa.bindparam("id"), fixes.c.state.in_(IN_USE)
)
_ADD_ONLY_PARSE = sa.text(
    "INSERT INTO parses (signature_id, packed, version) SELECT id, :packed, version FROM signatures WHERE problem_id = :id"
)
_DROP_PARSES = parses.delete().where(
    parses.c.signature_id.in_(sa.select(signatures.c.id).where(signatures.c.problem_id == sa.bindparam("id")))
)


@lru_cache(maxsize=2048)
def stored_failure(text: str) -> tuple[Failure, Signature]:
    failure = reread(text)
    return failure, signature_of(failure)


def site_term(site: Site) -> str:
    name = f"{site.unit.rpartition('/')[2]} {site.function}"
    return f"0site{crc32(name.encode()):x}"


def sites(signature: Signature) -> list[Site]:
    found = [site for link in signature.chain for site in link.app_sites]
    return list(dict.fromkeys(found or (site for link in signature.chain for site in link.all_sites)))[:_MOST_SITES]


def failure_entry(failure: Failure, signature: Signature) -> Entry:
    """The root cause comes first, because an embedding model reads only the beginning."""
    said = _said(signature)
    places = [" ".join(site) for site in sites(signature)]
    text = as_words(f"{said[:500]} {' '.join(places[:4])}")
    return Entry(Corpus.FAILURES, text, [*map(site_term, sites(signature)), *terms_of(" ".join([said, *places[:3]]))])


def derived_columns(signature: Signature) -> dict[str, object]:
    """What a row of `signatures` holds beside the text."""
    shape = shape_of(signature)
    hashes = {
        "digest": signature.digest,
        "family": signature.family,
        "outline": shape.outline,
        "word_keys": shape.packed,
    }
    return {"version": VERSION, **hashes}


def index_problem(change: Change, problem_id: int, *, fixes_only: bool = False) -> None:
    """Call this after any change to a problem or its fixes. It may fold the problem, or give it a row of its own."""
    moved = settle(change.connection, problem_id)
    index_moved(change, moved)
    if problem_id not in moved:
        _write_entries(change, problem_id, fixes_only=fixes_only)


def index_new_problem(
    change: Change, problem_id: int, sighting: Sighting, hint: str | None = None, *, has_fix: bool = False
) -> None:
    """The same for a problem that was just made of this sighting, with no second parse."""
    connection = change.connection
    if concerns_a_template(connection, shape_of(sighting.signature), hint, has_fix=has_fix):
        index_problem(change, problem_id)
        return
    parsed, fix_texts = (sighting.failure, sighting.signature), _fix_texts(connection, problem_id) if has_fix else ""
    change.add([_knowledge_entry([parsed], fix_texts), failure_entry(*parsed)], problem_id=problem_id)
    connection.execute(_ADD_ONLY_PARSE, {"id": problem_id, "packed": pack(sighting.signature)})


def texts_to_embed(sighting: Sighting) -> Iterator[str]:
    """What filing it as a new problem will embed, in that order."""
    parsed = (sighting.failure, sighting.signature)
    yield failure_entry(*parsed).text
    yield _knowledge_entry([parsed], "").text


def index_moved(change: Change, problem_ids: Iterable[int]) -> None:
    for problem_id in sorted(problem_ids):
        _write_entries(change, problem_id, fixes_only=False)


def _write_entries(change: Change, problem_id: int, *, fixes_only: bool) -> None:
    """Only what has a row is searched. A template is found by its title, and no failure is compared with it."""
    connection = change.connection
    problem = connection.execute(_PROBLEM, {"id": problem_id}).one()
    has_row = not (problem.folded_into or problem.merged_into)
    if not (has_row and fixes_only):
        connection.execute(_DROP_PARSES, {"id": problem_id})
    if not has_row:
        change.remove(entries.c.problem_id == problem_id)
        return
    anchors = {row.id: stored_failure(row.text) for row in connection.execute(_ANCHORS, {"id": problem_id})}
    stored = list(anchors.values())
    replaced = [Corpus.KNOWLEDGE] if fixes_only else list(Corpus)
    change.remove(sa.and_(entries.c.problem_id == problem_id, entries.c.corpus.in_(replaced)))
    new = [
        _knowledge_entry(stored or [stored_failure(problem.title)], _fix_texts(connection, problem_id)),
        *(failure_entry(*one) for one in stored if not fixes_only),
    ]
    change.add(new, problem_id=problem_id)
    if anchors and not fixes_only:
        rows = [{"signature_id": number, "packed": pack(signature)} for number, (_, signature) in anchors.items()]
        connection.execute(parses.insert().values(version=VERSION), rows)


def _fix_texts(connection: sa.Connection, problem_id: int) -> str:
    return " ".join(part for row in connection.execute(_FIXES_IN_USE, {"id": problem_id}) for part in row if part)


def _knowledge_entry(stored: Sequence[tuple[Failure, Signature]], fix_texts: str) -> Entry:
    said = " ".join(_said(signature) for _, signature in stored)
    failure, signature = stored[0]
    explained = " ".join(
        meanings(" ".join([*(raised.message for raised in failure.chain), *failure.details, fix_texts]))
    )
    category = "" if failure.category is Category.OTHER else failure.category
    files = [part for frame in failure.frames if frame.in_app for part in re.split(r"[/\\]", frame.file or "")[-2:]]
    owners = [frame.function or "" for frame in failure.frames if frame.in_app][:1]
    places = " ".join(dict.fromkeys([*(" ".join(site) for site in sites(signature)[:3]), *files[:6], *owners]))
    language = _RUNTIME_NAMES.get(failure.language or "", failure.language or "")
    text = as_words(f"{said[:300]} {explained} {fix_texts[:300]} {places[:150]}")
    statement = " ".join(token.raw for token in signature.statement)
    return Entry(
        Corpus.KNOWLEDGE, text, terms_of(" ".join([said, explained, fix_texts, category, language, places, statement]))
    )


def _said(signature: Signature) -> str:
    """Types, messages and details, without their volatile values."""
    lines = [(link.error_type, link.message) for link in signature.chain]
    lines += [("", tokens) for tokens in (*(tokens for _, tokens in signature.lines), *signature.fields.values())]
    texts = (
        " ".join([error_type, *(t.text if "*" in t.text else t.raw for t in tokens if t.kind is not Kind.VOLATILE)])
        for error_type, tokens in lines
    )
    return " ".join(dict.fromkeys(text.replace("*", "").strip() for text in texts))
