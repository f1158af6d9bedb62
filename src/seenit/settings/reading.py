"""Read the settings for a command. Most are plain text, and pydantic is loaded only when one is not."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from zoneinfo import ZoneInfo

from seenit.settings import ANNOTATIONS, OTHER_VARIABLES, Settings, read_config_file
from seenit.settings.plain import URL, EmbedderName, Provider, comma_separated, secret
from seenit.settings.sign_in import SignInSettings

# For each annotation, the value that a text stands for, or None if the text is wrong.
_READERS: dict[str, Callable[[str], Any]] = {
    "str": str,
    "Path": Path,
    "SecretStr": secret,
    "ZoneInfo": ZoneInfo,
    "Url": lambda text: text.rstrip("/") if re.match(URL, text) else None,
    "Words": lambda text: tuple(comma_separated(text)),
    "EmbedderName": lambda text: text if text in get_args(EmbedderName) else None,
    "Provider": lambda text: text if text in get_args(Provider) else None,
}


def read_settings(**given: Any) -> Settings:
    """The same values, and the same errors, as `seenit.Settings(**given)`."""
    found = read_config_file() | _variables() | given
    values = {name: _plain_value(name, text) for name, text in found.items() if text is not None}
    if None not in values.values():
        return Settings(found | values)
    from seenit.settings import checked

    return checked.Settings(**given)


def _variables() -> dict[str, str]:
    variables = {name.upper(): text for name, text in os.environ.items()}
    texts = {
        name: variables.get(f"SEENIT_{name.upper()}") or variables.get(OTHER_VARIABLES.get(name, ""))
        for name in ANNOTATIONS
    }
    return {name: text for name, text in texts.items() if text}


def _plain_value(name: str, text: object) -> Any:
    """None if pydantic must judge it. The settings for signing in depend on each other."""
    read = _READERS.get(ANNOTATIONS.get(name, "").removesuffix(" | None"))
    is_plain = isinstance(text, str) and text.isprintable() and name not in SignInSettings.__annotations__
    with suppress(LookupError, ValueError, OSError):  # There is no such time zone.
        return read(str(text)) if read and is_plain else None
    return None
