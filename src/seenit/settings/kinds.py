"""The kinds of value that settings take, as pydantic checks them."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import NoDecode

from seenit.settings.plain import URL, comma_separated
from seenit.settings.plain import Provider as Provider

Days = Annotated[float, Field(gt=0, le=36_500)]
Share = Annotated[float, Field(ge=0, le=1)]
Url = Annotated[str, Field(pattern=URL), AfterValidator(lambda url: url.rstrip("/"))]
Template = Annotated[str, Field(pattern=r"^(/([\w.-]+|\{actor\}|\{session\}))+$")]
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(comma_separated)]
