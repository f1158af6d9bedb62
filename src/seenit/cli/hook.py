"""The commands for a coding agent's hooks."""

import json
import sys
from contextlib import suppress
from typing import Annotated

import typer

from seenit.app.base import BaseSeenit
from seenit.cli.base import app, within
from seenit.settings.reading import read_settings
from seenit.support.clock import utc_now
from seenit.work.claude_code import context_for, failed_output

_HOOK_SECONDS = 8
_LARGEST_EVENT = 10_000_000

hook = typer.Typer(help="Commands for a coding agent's hooks.", no_args_is_help=True)


@hook.command("claude-code")
def claude_code(
    count: Annotated[bool, typer.Option("--count", help="Count a known error as an occurrence.")] = False,
) -> None:
    """Read a PostToolUseFailure event, and give Claude Code the known fix for a shell command that failed."""
    # Whatever goes wrong here, even in the settings, the agent's work goes on undisturbed.
    with suppress(Exception):
        if output := failed_output(sys.stdin.buffer.read(_LARGEST_EVENT)):

            def answer(seen: BaseSeenit) -> object:
                found = seen.recognize(output)
                if (context := context_for(found, utc_now())) and count:
                    with suppress(Exception):
                        seen.work.encounter(output)
                return context

            if context := within(read_settings(), answer, _HOOK_SECONDS):
                typer.echo(json.dumps(context))


app.add_typer(hook, name="hook")
