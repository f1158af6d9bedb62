"""The public settings object, which pydantic reads and checks."""

import inspect
from pathlib import Path
from typing import Any, Self

import pydantic.types
from pydantic import AliasChoices, AliasGenerator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableVariableError

from seenit import settings
from seenit.errors import SettingsError, mistakes
from seenit.settings import MACHINE_DEFAULTS, OTHER_VARIABLES, config_file, kinds, read_config_file

# The fields' annotations name what their own modules import only for type checkers, so they are evaluated here.
_NAMES = {**vars(pydantic.types), **vars(kinds)}
for _base in settings.Settings.__mro__[:-1]:
    _base.__annotations__ = inspect.get_annotations(_base, locals=_NAMES, eval_str=True)


def _variables(name: str) -> Any:
    return AliasChoices(f"SEENIT_{name.upper()}", OTHER_VARIABLES[name]) if name in OTHER_VARIABLES else None


class Settings(BaseSettings, settings.Settings):
    """Arguments beat `SEENIT_*` variables, which beat the TOML file. docs/settings.md describes each field."""

    model_config = SettingsConfigDict(
        env_prefix="SEENIT_",
        env_ignore_empty=True,
        alias_generator=AliasGenerator(validation_alias=_variables),
        validate_by_name=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    database_url: str = Field(default_factory=MACHINE_DEFAULTS["database_url"], repr=False)
    cache_dir: Path = Field(default_factory=MACHINE_DEFAULTS["cache_dir"])
    user: str = Field(default_factory=MACHINE_DEFAULTS["user"])

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise SettingsError(f"Wrong setting in a SEENIT_ variable or {config_file()}: {mistakes(error)}") from None
        except UnreadableVariableError as error:
            raise SettingsError(f"A SEENIT_ variable that holds a table must be JSON: {error}") from None

    @model_validator(mode="after")
    def _says_who_may_sign_in(self) -> Self:
        self._check_who_may_sign_in()
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, read_config_file())
