"""One typed settings object. Arguments beat `SEENIT_*` variables, which beat the TOML file."""

import getpass
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from seenit.errors import SettingsError, mistakes

Days = Annotated[float, Field(gt=0, le=36_500)]
Provider = Literal["openai", "anthropic", "bedrock"]
Share = Annotated[float, Field(ge=0, le=1)]
Url = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$"), AfterValidator(lambda url: url.rstrip("/"))]
Template = Annotated[str, Field(pattern=r"^(/([\w.-]+|\{actor\}|\{session\}))+$")]


def comma_separated(given: Any) -> Any:
    return [word.strip() for word in given.split(",") if word.strip()] if isinstance(given, str) else given


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(comma_separated)]


def _also(name: str, *aliases: str, **options: Any) -> Any:
    """A setting that other variables can give too."""
    return Field(validation_alias=AliasChoices(f"SEENIT_{name}", *aliases), **options)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "unknown"


def config_file() -> Path:
    return Path(os.environ.get("SEENIT_CONFIG") or platformdirs.user_config_path("seenit") / "config.toml").expanduser()


class Settings(BaseSettings):
    """docs/settings.md describes each field."""

    model_config = SettingsConfigDict(
        env_prefix="SEENIT_", env_ignore_empty=True, validate_by_name=True, frozen=True, hide_input_in_errors=True
    )

    database_url: str = Field(
        default_factory=lambda: str(platformdirs.user_data_path("seenit") / "seenit.db"), repr=False
    )
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("seenit"))
    user: str = _also("USER", "USER_ID", default_factory=_login_name)

    service: str | None = None
    env: str | None = None
    release: str | None = None
    log_timezone: ZoneInfo | None = None
    trend_days: Days = 7
    occurrence_days: Days = 90
    quiet_days: Days = 3

    embedder: Literal["auto", "local", "openai", "none"] = "auto"
    embedding_url: Url | None = _also("EMBEDDING_URL", "MEMORY_EMBEDDING_URL", default=None)
    embedding_api_key: SecretStr | None = _also("EMBEDDING_API_KEY", "MEMORY_EMBEDDING_API_KEY", default=None)
    embedding_model: str = _also("EMBEDDING_MODEL", "MEMORY_EMBEDDING_MODEL", default="text-embedding-3-small")
    similarity_threshold: Share = _also("SIMILARITY_THRESHOLD", "MEMORY_SIMILARITY_THRESHOLD", default=0)

    event_days: Days = 30
    preferences_days: Days = 90
    preferences_namespace: Template = "/sre/users/{actor}/preferences"
    infrastructure_days: Days = 30
    infrastructure_namespace: Template = "/sre/infrastructure/{actor}/{session}"
    investigations_days: Days = 60
    investigations_namespace: Template = "/sre/investigations/{actor}/{session}"

    redis_url: SecretStr | None = None
    session_minutes: Annotated[float, Field(gt=0, le=525_600)] = 30
    habit_half_life_days: Days = 30

    memory_enabled: bool = _also("MEMORY_ENABLED", "MEMORY_ENABLED", default=True)
    web_search: bool = False
    statistics: bool = True
    feature_part: int | None = _also("FEATURE_PART", "FEATURE_PART", default=None)

    kubeconfig: Path | None = None
    kube_context: str | None = None
    kube_in_cluster: bool = False
    namespace: str | None = None
    log_files: Words = ()
    loki_url: Url | None = None
    loki_token: SecretStr | None = None
    loki_tenant: str | None = None
    prometheus_url: Url | None = None
    prometheus_token: SecretStr | None = None
    prometheus_queries: dict[str, str] = {}
    checkout: Path | None = None
    github_repository: str | None = None
    github_branch: str | None = None
    github_token: SecretStr | None = None
    github_url: Url = "https://api.github.com"
    stack_exchange_url: Url = "https://api.stackexchange.com/2.3"
    stack_exchange_key: SecretStr | None = None
    source_seconds: Annotated[float, Field(gt=0, le=600)] = 15
    loki_service_label: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] = "service_name"

    provider: Provider | None = None
    model: str | None = None
    small_model: bool = False
    max_model_calls: PositiveInt = 30
    max_tokens: PositiveInt = 200_000
    max_minutes: PositiveFloat = 10
    investigations_per_input: NonNegativeInt = 3
    extraction_url: Url | None = _also("EXTRACTION_URL", "MEMORY_LLM_URL", default=None)
    extraction_api_key: SecretStr | None = _also("EXTRACTION_API_KEY", "MEMORY_LLM_API_KEY", default=None)
    extraction_model: str = _also("EXTRACTION_MODEL", "MEMORY_LLM_MODEL", default="gpt-4o-mini")
    auto_extract: bool = _also("AUTO_EXTRACT", "MEMORY_AUTO_EXTRACT", default=True)
    memories_per_investigation: PositiveInt = _also(
        "MEMORIES_PER_INVESTIGATION", "MEMORY_MAX_PER_INVESTIGATION", default=10
    )

    url: Url | None = None
    token: SecretStr | None = None
    public_url: Url | None = None
    max_body_mb: PositiveFloat = 10
    requests_per_minute: PositiveInt = 6_000
    concurrent_investigations: PositiveInt = 2
    investigate_alerts: bool = False
    alert_plans_need_approval: bool = False
    alert_investigations_per_hour: NonNegativeInt = 20
    slack_webhook_url: SecretStr | None = None
    otlp_url: Url | None = None

    @property
    def uses_memory(self) -> bool:
        return self.memory_enabled and self.feature_part != 1

    @property
    def uses_web(self) -> bool:
        return self.web_search and self.feature_part != 1

    @property
    def uses_statistics(self) -> bool:
        return self.statistics and self.feature_part != 1

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise SettingsError(f"Wrong setting in a SEENIT_ variable or {config_file()}: {mistakes(error)}") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_config_file())


def _read_config_file() -> dict[str, Any]:
    path = config_file()
    if not path.exists() and not os.environ.get("SEENIT_CONFIG"):
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error}") from None
