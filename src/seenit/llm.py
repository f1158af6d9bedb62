"""Access to chat models. pydantic-ai is imported only when one is built."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import SecretStr

from seenit.errors import SettingsError, UnavailableError
from seenit.extras import require
from seenit.settings import Provider, Settings

if TYPE_CHECKING:
    from pydantic_ai.models import Model

Result = TypeVar("Result")


class ModelFailedError(UnavailableError):
    """The model could not be reached, gave no usable answer, or used up its budget."""


@dataclass(frozen=True, slots=True)
class ModelChoice:
    provider: str
    name: str
    url: str | None = None
    api_key: SecretStr | None = None

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


ModelFactory = Callable[[ModelChoice], "Model"]


def split_name(model: str) -> tuple[str | None, str]:
    """`anthropic:claude` names its provider; `llama3:8b` does not."""
    provider, _, name = model.partition(":")
    return (provider, name) if provider in get_args(Provider) and name else (None, model)


def configured_model(settings: Settings) -> ModelChoice | None:
    named, name = split_name(settings.model or "")
    provider = settings.provider or named
    return ModelChoice(provider, name) if provider and name else None


def extraction_endpoint(settings: Settings) -> ModelChoice | None:
    url, key = settings.extraction_url, settings.extraction_api_key
    return ModelChoice("openai", settings.extraction_model, url, key) if url else None


def build_model(choice: ModelChoice) -> "Model":
    """Each provider reads its own usual variables, such as OPENAI_BASE_URL and AWS_REGION."""
    require("agents", "pydantic_ai", "openai", "anthropic", "boto3")
    from pydantic_ai.exceptions import UserError

    try:
        if choice.provider == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel

            return AnthropicModel(choice.name)
        if choice.provider == "bedrock":
            from pydantic_ai.models.bedrock import BedrockConverseModel

            return BedrockConverseModel(choice.name)
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        # An endpoint of its own must never be sent the key that is meant for OpenAI.
        key = choice.api_key.get_secret_value() if choice.api_key else "none" if choice.url else None
        provider = OpenAIProvider(base_url=choice.url and choice.url.removesuffix("/chat/completions"), api_key=key)
        return OpenAIChatModel(choice.name, provider=provider)
    except UserError as error:
        raise SettingsError(f"Cannot use {choice}: {str(error).partition(' or pass')[0]}") from None


def run_blocking(work: Coroutine[Any, Any, Result]) -> Result:
    """Also where an event loop is already running."""
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()
    return asyncio.run(work)
