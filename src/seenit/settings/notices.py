"""Where notices go."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, SecretStr, model_validator

from seenit.settings.plain import comma_separated

Severity = Literal["info", "low", "warning", "medium", "high", "critical"]
_Patterns = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]


class Route(BaseModel):
    """One more place to send to. An empty filter lets everything through."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, str_strip_whitespace=True)

    url: SecretStr | None = None
    channel: str | None = None
    services: _Patterns = ()
    envs: _Patterns = ()
    severities: Annotated[tuple[Severity, ...], BeforeValidator(comma_separated)] = ()
    alerts: bool = False
    digest: bool = False

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if not self.url and not self.channel:
            raise ValueError("a route needs a url, or a channel for slack_webhook_url")
        if self.url and "://" not in self.url.get_secret_value():
            raise ValueError("a route's url must start with a scheme, such as mailto://")
        return self
