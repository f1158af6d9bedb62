"""An outline as Markdown, for a CI job summary, a pull-request comment or an issue."""

import re
from collections.abc import Iterable

from seenit.reports.items import HEADINGS, VERBATIM, VERDICTS, Item, Role, flattened
from seenit.support.printable import printable
from seenit.support.regex import regex

PROBLEM_MARK = "problem "
"""Goes before a problem's number in place of #, because a code host would link #12 to issue 12."""
_ACTIVE = regex(r"[\\`*\[\]<>|~&$!]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# An invisible HTML comment after the first character keeps @name, #12 and :emoji: plain text. After a letter or digit,
# as in a mail address, an @ names nobody.
_REFERENCE = regex(r"(?<![A-Za-z0-9])@(?=\w)|#(?=\d)|(?<![\w/]):(?=[a-z_]+:)")
_ADDRESS = regex(r"""\b(https?://[^\s<>"'`\[\]\\|]*[^\s<>"'`\[\]\\|.,;:!?)])""")


def escaped(text: str) -> str:
    return "<br>".join(_escaped_line(line.strip()) for line in printable(text).split("\n"))


def _escaped_line(line: str) -> str:
    """An address goes whole between angle brackets, where nothing in it is Markdown and it stays fit to copy."""
    return "".join(
        f"<{part}>" if at % 2 else _REFERENCE.sub(r"\g<0><!-- -->", _ACTIVE.sub(r"\\\g<0>", part))
        for at, part in enumerate(_ADDRESS.split(line))
    )


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{printable(text)}\n{fence}"


def to_markdown(items: Iterable[Item]) -> str:
    blocks: list[str] = []
    for item in flattened(items):
        label, text = escaped(item.label), escaped(item.text)
        if item.role in VERDICTS:
            blocks.append(f"\n### {label}\n" + (f"\n{text}\n" if text else ""))
        elif item.role in HEADINGS:
            blocks.append("\n" + " ".join(filter(None, (label and f"**{label}**", text))) + "\n")
        elif item.role in VERBATIM:
            blocks.append(f"\n{fenced(item.text)}\n")
        elif item.role is Role.LEAD:
            blocks.append(f"- {label}{item.separator}{text}")
        elif item.role is not Role.HINT:
            blocks.append(f"- **{label}:** {text}" if label else f"- {text}")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(blocks)).strip() + "\n"
