"""Run the commands that scripts and agents call all day without Typer's parser, which loads pydantic.

Their flags are still declared once, for Typer. Only a command line that is plainly right is read here. Typer gets any
other, so help and every complaint are its own.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from typer.models import ArgumentInfo, CommandInfo, ParamMeta
from typer.utils import get_params_from_function

QUICK_COMMANDS = (("diagnose",), ("run",), ("hook", "claude-code"))


def shortcut(app: typer.Typer, words: Sequence[str]) -> Callable[[], None] | None:
    """The call that these words ask for, or None if they are left to Typer."""
    # On Windows, Typer also expands wildcards.
    for path in QUICK_COMMANDS if os.name == "posix" else ():
        if tuple(words[: len(path)]) == path:
            with suppress(LookupError, ValueError, StopIteration):
                command = _command(app, *path)
                return _with_typers_endings(command, values_for(command, words[len(path) :]))
    return None


def values_for(command: CommandInfo, words: Sequence[str]) -> dict[str, Any]:
    """The command's arguments by name. It raises LookupError, ValueError or StopIteration for a mistake."""
    assert command.callback
    parameters = get_params_from_function(command.callback).values()
    values = {one.name: one.default.default for one in parameters}
    listed = [one.name for one in parameters if isinstance(one.default, ArgumentInfo)]
    flags = {flag: (one, is_on) for one in parameters if one.name not in listed for flag, is_on in _flags(one)}
    is_mixed = (command.context_settings or {}).get("allow_interspersed_args", True)
    rest, others = iter(words), list[str]()
    for word in rest:
        if word == "--":
            others += rest
        elif word == "-" or not word.startswith("-"):
            others += [word] if is_mixed else [word, *rest]
        else:
            flag, equals, text = word.partition("=") if word.startswith("--") else (word, "", "")
            one, is_on = flags[flag]
            if equals and one.annotation is bool:
                raise ValueError("A switch takes no value.")
            values[one.name] = is_on if one.annotation is bool else _value(one, text if equals else next(rest))
    if others:
        values[listed[0]] = others
    if ... in values.values():
        raise ValueError("An argument is missing.")
    return values


def _command(app: typer.Typer, name: str, *below: str) -> CommandInfo:
    if below:
        return _command(
            next(one.typer_instance for one in app.registered_groups if one.name == name and one.typer_instance), *below
        )
    return next(one for one in app.registered_commands if one.callback and (one.name or one.callback.__name__) == name)


def _flags(option: ParamMeta) -> Iterator[tuple[str, bool]]:
    """Each flag of an option, and whether it turns a switch on or off."""
    name = option.name.replace("_", "-")
    yield from ((flag, True) for flag in option.default.param_decls or [f"--{name}"])
    if option.annotation is bool and not option.default.param_decls:
        yield f"--no-{name}", False


def _value(option: ParamMeta, text: str) -> object:
    kind = option.annotation
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    if kind is str or (get_origin(kind) is Literal and text in get_args(kind)):
        return text
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return kind(text)
    if kind is Path and text and (os.access(text, os.R_OK) or not os.path.lexists(text)):
        return Path(text)
    raise ValueError("Typer must read this value.")


def _with_typers_endings(command: CommandInfo, values: dict[str, Any]) -> Callable[[], None]:
    """An application with nothing to parse still gives an exit, Ctrl-C or a closed pipe its usual status."""
    bare = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @bare.command(add_help_option=False)
    def call() -> None:
        assert command.callback
        command.callback(**values)

    return lambda: bare(args=[], prog_name="seenit")
