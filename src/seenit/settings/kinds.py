"""The kinds of value that settings take, as pydantic checks them."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import NoDecode

from seenit.settings.notices import Route
from seenit.settings.plain import URL, comma_separated

Days = Annotated[float, Field(gt=0, le=36_500)]
Share = Annotated[float, Field(ge=0, le=1)]
Url = Annotated[str, Field(pattern=URL), AfterValidator(lambda url: url.rstrip("/"))]
Template = Annotated[str, Field(pattern=r"^(/([\w.-]+|\{actor\}|\{session\}))+$")]
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(comma_separated)]


def _from_json(given: Any) -> Any:
    return json.loads(given) if isinstance(given, str) else given


Routes = Annotated[dict[str, Route], NoDecode, BeforeValidator(_from_json)]
