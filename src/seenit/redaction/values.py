"""Tell a secret's value from a reference to it, from prose and from a name."""

import re

from seenit.redaction.names import Certainty, is_password
from seenit.support.regex import regex

_NO_VALUE = regex(
    r"(?i)none|null|nil|undefined|true|false|yes|no|on|off|\*++|x{3,}+|\.{3,}+|…|\?|%[sdvq]|\[\]|-++"
    r"|(?-i:\{(?:[a-z_]*+|[A-Z_]++|\d{1,2})\})"
    r"|[\[(]?(?:redacted|filtered|hidden|masked|sensitive|omitted|empty|unset|not set)[\])]?"
    r"|str|string|bytes|int|bool|include|same-origin|omit|your[_-][a-z_-]++"
)
# The value may have been cut at a space, so these say only how a reference starts.
_REFERENCE = regex(
    r"""\\?\$(?:\(|\{(?!\w{1,60}+:?-[^}$])|env:|\d(?!\w)"""
    r"""|(?:[A-Z_][A-Z0-9_]*+|[a-z_]++\d?|[A-Za-z][a-z]++(?:[A-Z][a-z]++)++)(?![\w!#%^*+-]))"""
    r"|`[a-z]++(?: |$)|%\w++%|%\(\w++\)s|\{\{|\{%|<%|#\{|\{[a-z_.]++[}\[]|@[A-Za-z_.]++@|__[A-Z_]{1,60}__$"
    r"|<[A-Za-z][A-Za-z _.|/-]*+(?:\d{0,2}>|$)|!(?:vault|Ref|Sub|GetAtt|ENV|secret)\b"
    r"|(?:~|\.\.?|@|file:/{0,2})?/[a-z.][a-z0-9_.-]*+(?:/[\w.$@{}*-]++)++(?![+=])|(?:~|\.\.?)/\w|[A-Z]:\\"
    r"|@?[\w./-]{1,100}\.(?:pem|key|crt|json|txt|ya?ml|p12|jks|env)$"
    r"|(?:op|vault|sm|ssm|gcpsm|awssm|secretsmanager|ref\+\w++)://|(?:vault|env|secretref|ssm):[\w/]|arn:aws"
    r"|projects/[\w-]++/secrets/|@Microsoft\.KeyVault|ENC[(\[]|(?:secret|kv)/[a-z]++[/#]"
    r"|(?:self|this|os|settings|config|conf|cfg|process|request|req|args|var|local|data|module|env|secrets|params)\.[A-Za-z_]"
    r"|(?:ENV|\$_ENV|\$_POST|[a-z_]++)\[[\"':]|[A-Za-z_]++\[$|[A-Za-z_]++(?:(?:\.|::)[A-Za-z_]\w*+)*+\((?:$|[a-z_A-Z.]*+[)\"',])"
)
PROSE = regex(
    r"(?i)(?:not|no|is|was|has|must|cannot|can't|could|the|an?|this|invalid|expired|missing|required|failed|error|"
    r"unexpected|unable|unauthorized|forbidden|denied|permission|access|bad|unknown|empty|context|connection|"
    r"signature|token|secrets?|password|authentication|unbound|parameter|command|get|post|open|read|dial|rpc|"
    r"\w{0,40}(?:exception|error)|kind|and|or|to|for|in|with|flag|option|see|ask|oauth2|x509|tls|[45]\d\d)[:,.]?"
)
_JOINING_WORD = regex(
    r"(?i)(?<= )(?:the|an?|in|on|at|to|of|by|is|are|was|be|been|it|not|from|with|via|under|your|our|as|when|if)\b"
)
_PLAIN_WORD = regex(r"[A-Za-z][a-z']*+(?:-[a-z]++)?[,.:;]?|[A-Z]{2,5}|1Password")
_MEASURE = regex(r"v?\d[\d.:,TZ+/-]*+[a-zA-Z]{0,3}|\d++-[a-z]++|\w++://.*+|(?i:sha|md|base|utf|pbkdf|oauth|x)-?\d++")
_RESOURCE_NAME = regex(r"[a-z]{2,}+\d{0,2}(?:[_./:-]++[a-z0-9]++)++|(?:[a-z]++\.){2,}+[\w$.@]++")
_UNWORDLY_CASE = regex(r"[a-z][A-Z](?![a-z]{2})|[A-Z]{2}[a-z](?![a-z]{2})")
_CAMEL_CASE = regex(r"(?:[A-Z][a-z]{3,}+|[A-Z][aeiouy][a-z]?|Up|Of|In|On|At|As|Is|Id|Or|And)++")
_BASE64_LIKE_A_PATH = regex(r"/[A-Za-z0-9+/]{15,}+={0,2}")
_PERMISSION = regex(r"(?i)(?:read|write)(?:[_-]?(?:only|write|all))?|inherit")
_PUNCTUATION = ".,;:)]}"


def is_reference(value: str) -> bool:
    """It says where a secret is, or stands in for one."""
    value = value.strip()
    if _BASE64_LIKE_A_PATH.fullmatch(value) and is_key_material(value):
        return False
    return not value or bool(
        _NO_VALUE.fullmatch(value) or _NO_VALUE.fullmatch(value.rstrip(_PUNCTUATION)) or _REFERENCE.match(value)
    )


def is_permission(name: str, value: str) -> bool:
    """As in `id-token: write`. People do choose such a word as a password."""
    return bool(_PERMISSION.fullmatch(value.rstrip(_PUNCTUATION + "`"))) and not is_password(name)


def is_prose(value: str, rest_of_line: str) -> bool:
    """The first word of a sentence, as in "Password: stored in the vault"."""
    return bool(PROSE.fullmatch(value) or (_PLAIN_WORD.fullmatch(value) and _JOINING_WORD.search(rest_of_line[:40])))


def is_plain_word(value: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(value))


def is_secret(value: str, certainty: Certainty) -> bool:
    """Whether this is a secret, under a name of this certainty."""
    value = value[:300]
    if not certainty or is_reference(value):
        return False
    if certainty is Certainty.CERTAIN:
        return True
    value = value.rstrip(_PUNCTUATION)
    if len(value) < 6 or _MEASURE.fullmatch(value):
        return False
    if certainty is Certainty.LIKELY:
        return has_random_case(value) or bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*]", value))
    if " " in value or len(value) < 8 or _RESOURCE_NAME.fullmatch(value):
        return False
    if certainty is Certainty.POSSIBLE:
        is_mixed = value not in (value.lower(), value.upper())
        return has_random_case(value) or bool(re.search(r"\d" if is_mixed else r"\d[A-Za-z]", value))
    return bool(re.fullmatch(r"[A-Za-z0-9+/_-]{16,}+={0,2}", value)) and is_key_material(value)


def has_random_case(value: str) -> bool:
    return len(_UNWORDLY_CASE.findall(value)) >= max(2, len(value) // 12)


def looks_random(value: str) -> bool:
    return bool(re.search(r"\d", value) or len(re.findall(r"[a-z][A-Z]", value)) > 2 or len(value) >= 24)


def is_key_material(text: str) -> bool:
    """Mixed case that changes too often for words. A hash, in one case, is not."""
    if _CAMEL_CASE.fullmatch(text):
        return False
    changes = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]", text))
    return changes > len(text) / 5 and text not in (text.lower(), text.upper())
