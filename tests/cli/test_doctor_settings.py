"""`seenit doctor` finds the mistakes in settings that would otherwise show only when someone is locked out."""

import pytest


def test_a_misspelt_variable_is_named(cli, monkeypatch):
    assert "is not a setting" not in cli("doctor")
    monkeypatch.setenv("SEENIT_TREND_DAYZ", "3")
    assert "SEENIT_TREND_DAYZ is not a setting" in cli("doctor")


@pytest.mark.parametrize(
    ("path", "status", "code", "said"),
    [
        ("/acme", 200, 0, "ok     sign-in"),
        ("/other", 200, 3, "The provider calls itself"),
        ("/acme", 404, 3, "does not describe a provider"),
    ],
)
def test_the_sign_in_provider_is_tried(cli, monkeypatch, httpserver, path, status, code, said):
    described = httpserver.expect_request("/acme/.well-known/openid-configuration")
    described.respond_with_json({"issuer": httpserver.url_for(path)}, status)
    settings = {
        "OIDC_ISSUER": httpserver.url_for("/acme"),
        "OIDC_CLIENT_ID": "seenit",
        "OIDC_ADMIN_GROUPS": "sre,leads",
        "PUBLIC_URL": "https://seenit.example",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"SEENIT_{name}", value)
    output = cli("doctor", code=code)
    assert said in output
    assert "sre, leads" in output


def test_settings_that_cannot_be_read_get_a_sentence(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SEENIT_PROMETHEUS_QUERIES", "x")
    assert "must be JSON" in cli("doctor", code=2)
    (tmp_path / "config.toml").write_text("trend_days = 3", encoding="utf-16")
    assert "Save the file" in cli("doctor", code=2)
