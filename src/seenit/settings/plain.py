"""The kinds of value that can be read without pydantic."""

from typing import TYPE_CHECKING, Any, Literal, cast

if TYPE_CHECKING:
    from pydantic import SecretStr

Provider = Literal["openai", "anthropic", "bedrock"]
EmbedderName = Literal["auto", "local", "openai", "none"]
URL = r"^https?://[^\s/]+\S*$"


def comma_separated(given: Any) -> Any:
    return [word.strip() for word in given.split(",") if word.strip()] if isinstance(given, str) else given


class _Secret:
    def __init__(self, text: str) -> None:
        self._text = text

    def get_secret_value(self) -> str:
        return self._text

    def __len__(self) -> int:
        return len(self._text)

    def __repr__(self) -> str:
        return "**********"


def secret(text: str) -> "SecretStr":
    """It is read as pydantic's is, and it too never prints its text."""
    return cast("SecretStr", _Secret(text))
