"""A signature as bytes, which are many times quicker to read than the failure's text is to parse."""

import json
from itertools import groupby
from operator import attrgetter
from typing import Any

from seenit.failures.model import Category
from seenit.failures.runtimes.trace import Site
from seenit.failures.signature import Link, Signature
from seenit.failures.values import Kind, Role, Token, Tokens
from seenit.failures.values.topics import Topic


def pack(signature: Signature) -> bytes:
    document = [
        signature.language,
        signature.category,
        [[link.error_type, _packed(link.message), link.app_sites, link.all_sites] for link in signature.chain],
        [[text, _packed(tokens)] for text, tokens in signature.lines],
        {key: _packed(tokens) for key, tokens in signature.fields.items()},
        _packed(signature.statement),
        sorted(signature.topics),
        [signature.is_plain, signature.is_vague, signature.digest, signature.family],
        [signature.lacks_a_dependency, signature.is_in_a_helper, signature.line],
    ]
    return json.dumps(document, separators=(",", ":")).encode()


def unpack(packed: bytes) -> Signature:
    language, category, chain, lines, fields, statement, topics, identity, facts = json.loads(packed)
    is_plain, is_vague, digest, family = identity
    lacks_a_dependency, is_in_a_helper, line = facts
    return Signature(
        language=language,
        category=Category(category),
        chain=tuple(Link(name, _tokens(message), _sites(app), _sites(every)) for name, message, app, every in chain),
        lines=tuple((text, _tokens(tokens)) for text, tokens in lines),
        fields={key: _tokens(tokens) for key, tokens in fields.items()},
        statement=_tokens(statement),
        is_plain=is_plain,
        is_vague=is_vague,
        digest=digest,
        family=family,
        topics=frozenset(map(Topic, topics)),
        lacks_a_dependency=lacks_a_dependency,
        is_in_a_helper=is_in_a_helper,
        line=line,
    )


def _packed(tokens: Tokens) -> list[Any]:
    return [[line, list(map(_packed_token, its))] for line, its in groupby(tokens, attrgetter("line"))]


def _packed_token(token: Token) -> list[Any]:
    """Most are words that are compared as they were written, and need only their place."""
    written = token.line[token.start : token.end]
    is_plain = token.kind is Kind.WORD and token.role is Role.NONE and token.text == token.raw == written
    return [token.start, token.end, *(() if is_plain else (token.kind, token.text, token.raw, token.role))]


def _tokens(packed: list[Any]) -> Tokens:
    return tuple([_token(line, *token) for line, its in packed for token in its])


def _token(line: str, start: int, end: int, kind: str = "", text: str = "", raw: str = "", role: str = "") -> Token:
    if kind:
        return Token(Kind(kind), text, raw, start, end, line, Role(role))
    return Token(Kind.WORD, word := line[start:end], word, start, end, line)


def _sites(packed: list[list[str]]) -> tuple[Site, ...]:
    return tuple(map(Site._make, packed))
