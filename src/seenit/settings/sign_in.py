"""Settings for signing in through an OpenID Connect provider. docs/signing-in.md describes each field."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from pydantic import Field, SecretStr

    from seenit.settings.kinds import Url, Words


def is_safe_for_secrets(url: str) -> bool:
    return url.startswith("https:") or urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


class SignInSettings:
    oidc_issuer: Url | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: Words = ("openid", "email", "profile")
    oidc_groups_claim: str = "groups"
    oidc_admin_groups: Words = ()
    oidc_operator_groups: Words = ()
    oidc_viewer_groups: Words = ()
    oidc_default_role: Literal["viewer", "operator"] | None = None
    oidc_domains: Words = ()
    oidc_tenants: Words = ()
    oidc_admin_emails: Words = ()
    own_token_days: Annotated[int, Field(ge=1, le=366)] = 30

    @property
    def uses_groups(self) -> bool:
        return bool(self.oidc_admin_groups or self.oidc_operator_groups or self.oidc_viewer_groups)

    def _check_who_may_sign_in(self) -> None:
        if self.oidc_default_role and not (self.oidc_domains or self.oidc_tenants):
            raise ValueError("oidc_default_role needs oidc_domains or oidc_tenants, or anyone with an account gets in")
        if self.oidc_admin_emails and not self.oidc_domains:
            raise ValueError("oidc_admin_emails needs oidc_domains")
        if self.oidc_issuer:
            if not is_safe_for_secrets(self.oidc_issuer):
                raise ValueError("oidc_issuer must start with https://, unless it is on this machine")
            if not self.oidc_client_id:
                raise ValueError("oidc_issuer needs oidc_client_id")
            if not (self.uses_groups or self.oidc_default_role or self.oidc_admin_emails):
                raise ValueError("oidc_issuer needs groups for a role, or oidc_default_role, or nobody gets in")
