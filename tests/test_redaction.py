import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seenit import Seenit, redact
from tests.helpers import java, stored_bytes
from tests.secrets import planted


@pytest.mark.parametrize(("text", "secret"), planted(0), ids=range(len(planted(0))))
def test_each_kind_of_secret_goes_and_stays_gone(text, secret):
    redacted = redact(f"failed with {text} today").text
    assert not any(part in redacted for part in (secret, secret[:8], secret[-8:]))
    assert redacted.startswith("failed with ")
    assert redact(redacted).text == redacted


@given(st.integers(0, 10_000), st.randoms())
def test_all_of_several_secrets_on_one_line_go(seed, rng):
    chosen = rng.sample(planted(seed), 5)
    redacted = redact(" and ".join(text for text, _ in chosen)).text
    assert [secret for _, secret in chosen if secret in redacted] == []


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of request 34bf2a4e-0e14-4776-a5da-9a434c838d2b",
        "https://db.example.com:5432/shop at 2031-03-10T08:15:02+01:00 from 10.20.30.40",
        'password authentication failed for user "shop"',
        "failed to fetch oauth token: unexpected status 401",
        "SyntaxError: Unexpected token: }",
        'secret "signer-keys" not found',
        "Access denied (using password: YES)",
        "git@example.com:shop/api.git",
        "render@index.android.bundle:12:1917",
        "took 1925280902500 ns, order 1234567890123456",
        "max_tokens=4096 token_count=12",
        "conn = connect(password=settings.DB_PASSWORD)",
    ],
)
def test_what_diagnosis_needs_stays(text):
    assert redact(text).text == text


def test_a_url_keeps_its_host_and_port():
    assert redact("postgres://shop:p@ss@db:5432/shop").text == "postgres://shop:[REDACTED:password]@db:5432/shop"


def test_findings_give_kinds_and_a_risk():
    result = redact("a@example.com b@example.com (token=abc123xyz)")
    assert result.text == "[REDACTED:email] [REDACTED:email] (token=[REDACTED:password])"
    assert ([(finding.kind, finding.count) for finding in result.findings], result.risk) == (
        [("email", 2), ("password", 1)],
        "high",
    )
    assert (redact("a@example.com").risk, redact("nothing").risk) == ("low", "none")


def test_a_rotated_secret_is_the_same_problem(seen):
    for (one, _), (other, _) in zip(planted(1), planted(2), strict=True):
        assert seen.learn(f"login failed with {one}").id == seen.learn(f"login failed with {other}").id


@pytest.mark.parametrize("seed", range(3))
def test_no_planted_secret_reaches_the_stores_bytes(sqlite_file, seed):
    secrets = planted(seed)
    with Seenit(sqlite_file) as seen:
        for number, (text, _) in enumerate(secrets):
            trace = java(f"rejected {text}", f"Client.call{chr(97 + number % 26)}")
            record = json.dumps({"level": "error", "msg": f"rejected {text}", "detail": text})
            problem = (
                seen.diagnose([trace, record, f"web-1 | \x1b[31mERROR\x1b[0m {text}"][(number + seed) % 3])
                .diagnoses[0]
                .problem
            )
            if "@example" not in text and not text.startswith("call"):
                seen.fix(problem.id, f"replace {text}", cause=text)
                seen.failed(problem.id, note=text)
        stored = stored_bytes(sqlite_file).lower()
    assert b"rejected" in stored
    assert [secret for _, secret in secrets if secret.lower().encode() in stored] == []


@pytest.mark.parametrize(
    "line",
    [
        "- **Password:** {}",
        "- **API key**: `{}` (rotate it yearly)",
        "*Password:* {{{{{}}}}}",
        "__Token__: {}",
        "`DB_PASSWORD`: {}",
        "| password | {} |",
        "| **API key** | `{}` | yearly |",
        "||Secret|{}|",
        "The password for the grafana admin is {}",
        "echo {} | docker login -u ci --password-stdin",
        "echo -n '{}' | helm registry login example.com --password-stdin",
        "  db_password: correct horse {}",
    ],
)
def test_a_named_secret_in_a_document_goes(line):
    redacted = redact(f"# Access\n{line.format('Zq8vLm2Tx9')}\nAsk first.").text
    assert "Zq8v" not in redacted and redacted.endswith("\nAsk first.")
    assert redact(redacted).text == redacted


@pytest.mark.parametrize(
    "line",
    [
        "| user | password | comments |",
        "**Password**: see the vault",
        "echo $REGISTRY_TOKEN | docker login --password-stdin",
        "password: authentication failed for this user",
        "The token for the build is expired",
    ],
)
def test_what_a_document_says_about_secrets_stays(line):
    assert redact(line).text == line
