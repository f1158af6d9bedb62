"""Personal data."""

import re

from seenit.redaction.rule import Rule
from seenit.support.regex import regex


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", match[0]))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


_SOURCE_SUFFIX = regex(
    r"\.(?:[cm]?jsx?|tsx?|bundle|jsbundle|html|png|jpe?g|svg|service|socket|timer|slice|gserviceaccount\.com)$"
)


def _is_email(match: re.Match[str]) -> bool:
    """Not a login in a URL, a git remote, a browser's `function@file.js` frame, a unit or a service account."""
    in_url = re.search(r"://[^\s/@]*$", match.string[max(0, match.start() - 200) : match.start()])
    return not (in_url or match[0].startswith("git@") or _SOURCE_SUFFIX.search(match[0]))


PERSONAL = (
    Rule(
        "email",
        r"(?<![\w.+%-])[\w.+%-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w-])",
        ("@",),
        _is_email,
        name="email",
        example="«{8}@example.com»",
    ),
    Rule(
        "card",
        r"(?<![\w.-])(?:(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|65\d\d)(?:[ -]?\d{4}){3}"
        r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5})(?![\w-]|\.\d)",
        ("00000000", "0000 0000", "0000-0000"),
        _passes_luhn,
        name="card",
        example="«4111 1111 1111 1111»",
    ),
    Rule(
        "ssn",
        r"(?<![\w.-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])",
        ("000-00-0000",),
        name="social security number",
        example="«078-05-1120»",
    ),
    Rule(
        "ssn",
        r"""(?i)\bssn["']?[ :="']{1,4}(\d{9})\b""",
        ("ssn",),
        name="named social security number",
        example="ssn=«078051120»",
    ),
    Rule(
        "phone",
        r"(?<![\w+.:-])\+[1-9](?:[ .()-]{0,2}\d){8,14}(?![\w:])",
        ("+0",),
        name="international phone number",
        example="«+44 20 7946 0123»",
    ),
    Rule(
        "phone",
        r"(?<![\w.-])(?:\([2-9]\d\d\) ?|(?:1-)?[2-9]\d\d[.-])\d{3}[.-]\d{4}(?![\w-]|\.\d)",
        ("000-0000", "000.0000"),
        name="American phone number",
        example="«(415) 555-0123»",
    ),
    Rule(
        "phone",
        r"""(?i)(?:phone|mobile|\btel|msisdn)(?:[_ ]?(?:number"""
        r"""|no))?["')]?[ :="'(]{1,4}(\d(?:[ .()-]{0,2}\d){6,14})\b""",
        ("phone", "mobile", "tel", "msisdn"),
        name="named phone number",
        example="phone=«4155550123»",
    ),
)
