"""Where evidence comes from."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

if TYPE_CHECKING:
    from pydantic import Field, SecretStr

    from seenit.settings.kinds import Url, Words


class SourceSettings:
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
    prometheus_tenant: str | None = None
    prometheus_queries: dict[str, str] = {}  # noqa: RUF012
    checkout: Path | None = None
    github_repository: str | None = None
    github_branch: str | None = None
    github_token: SecretStr | None = None
    github_url: Url = "https://api.github.com"
    github_search_url: Url | None = None
    github_search_token: SecretStr | None = None
    stack_exchange_url: Url = "https://api.stackexchange.com/2.3"
    stack_exchange_key: SecretStr | None = None
    source_seconds: Annotated[float, Field(gt=0, le=600)] = 15
    loki_service_label: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] = "service_name"
