"""docs/team.md, typed in order: a real server process and Sentry SDK, with a local provider and chat webhook."""

import os
import re
import shlex
import subprocess
import sys
import venv
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.server.openid_provider import CLIENT_SECRET, running_provider
from tests.server.test_signing_in import Visitor
from tests.servers import free_port, wait_until
from tests.transcripts import Step, assert_prints, steps_of

PAGE = (Path(__file__).parents[2] / "docs" / "team.md").read_text(encoding="utf-8")
_RANDOM = re.compile(r"seenit_(?:\w{48}|\w{4}\.\.\.)|(?:[0-9a-f]{4}-){4}[0-9a-f]{4}")


class Reader:
    """Takes the page's next step, and checks what it prints."""

    def __init__(self, page, home, cli, stack):
        self._home, self._cli, self._stack = home, cli, stack
        self.steps = list(steps_of(page, "sh", "console"))
        self._step = None

    def take(self, beginning):
        self._step = self.steps.pop(0)
        assert self._step.command.startswith(beginning)
        return self._step.command

    def check(self, output):
        shown = Step(self._step.command, _RANDOM.sub("RANDOM", self._step.shown))
        assert_prints(shown, _RANDOM.sub("RANDOM", output), self._home)
        return output

    def run(self, beginning):
        """Seenit's short commands run in this process, which is much quicker."""
        command = self.take(beginning)
        if command.startswith("seenit "):
            return self.check(self._cli(*shlex.split(command)[1:]))
        return self.check(subprocess.check_output(["bash", "-ec", command], text=True))

    def start(self, beginning, stderr):
        process = subprocess.Popen(
            ["bash", "-c", self.take(beginning)], stdout=subprocess.PIPE, stderr=stderr, text=True
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def crash(self, dsn):
        command = re.sub(r"(?<=SENTRY_DSN=)\S+", dsn, self.take("SENTRY_DSN="))
        assert "RuntimeError" in subprocess.run(["bash", "-c", command], capture_output=True, text=True).stderr


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def python_with_only_sentry(folder):
    """In this environment, the SDK would spend seconds on importing each library that it can instrument."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for name in ("sentry_sdk", "urllib3", "certifi"):
        (packages / name).symlink_to(Path(find_spec(name).origin).parent)
    return folder / "bin"


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    for name in list(os.environ):
        if name in ("SEENIT_CONFIG", "SEENIT_DATABASE_URL") or name.startswith(("XDG_", "SENTRY_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    folders = [python_with_only_sentry(tmp_path / "service"), Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    # The page's reader waits 30 seconds for the message.
    monkeypatch.setenv("SEENIT_NOTICE_HOLD_SECONDS", "0")
    monkeypatch.chdir(home)
    return home


def test_a_team_goes_from_nothing_to_a_restored_backup(home, cli, stack, httpserver):
    provider = stack.enter_context(running_provider())
    provider.has("carol", email="carol@example.com", email_verified=True, groups=["sre-leads"])
    httpserver.expect_request("/chat", method="POST").respond_with_data("ok")
    port = free_port()
    page = (
        re.sub(r"https://(\S+@)?seenit\.example\.com", rf"http://\g<1>127.0.0.1:{port}", PAGE)
        .replace("--port 8765", f"--port {port}")
        .replace("https://hooks.slack.com/services/...", httpserver.url_for("/chat"))
        .replace("https://sso.example.com/realms/acme", provider.url)
        .replace("CLIENT-SECRET", CLIENT_SECRET)
    )
    block = dict(re.findall(r"^```(toml|python|text)\n(.*?)^```", page, re.S | re.M))
    reader = Reader(page, home, cli, stack)
    browser, new_browser, api = (
        stack.enter_context(Visitor(base_url=f"http://127.0.0.1:{port}", timeout=60, verify=False)) for _ in range(3)
    )

    def serve(lines):
        server = reader.start("SEENIT_CONFIG=", subprocess.DEVNULL)
        printed = reader.check("".join(server.stdout.readline() for _ in range(lines)))
        wait_until(lambda: api.get("/readyz").is_success)
        return server, printed

    def stop(server):
        server.terminate()
        assert server.communicate(timeout=60)[0] == ""

    def ask(token):
        return api.get("/api/v1/problems/1", headers={"Authorization": f"Bearer {token}"})

    def problem():
        """Less its trend, whose window moves with the clock."""
        return ask(admin).json()["data"] | {"trend": None}

    assert reader.take("python3 -m venv").endswith("pip install '.[server]'")
    reader.run("mkdir")
    (home / "seenit-server" / "config.toml").write_text(block["toml"])
    server, printed = serve(lines=3)
    admin = _RANDOM.search(printed)[0]

    browser.with_account(provider, "carol")
    login = reader.start("seenit login", subprocess.STDOUT)
    invitation = login.stdout.readline() + login.stdout.readline()
    browser.submit(invitation.split()[-1])
    reader.check(invitation + login.stdout.read())

    dsn = reader.run("seenit token create").split()[-1]
    (home / "checkout.py").write_text(block["python"])
    reader.crash(dsn)
    [(message, _)] = wait_until(lambda: httpserver.log)
    assert message.json["text"] == block["text"].strip()
    reader.run("seenit fix")

    revoked_later = cli("token", "create", "grafana", "--role", "viewer", "--json")
    before = problem()
    reader.run("cd ~/seenit-server\npython")
    cli("token", "revoke", revoked_later["id"])
    made_later = cli("token", "create", "kibana", "--role", "viewer", "--json")
    stop(server)

    reader.run("cd ~/seenit-server\nmv")
    server, _ = serve(lines=1)
    assert problem() == before
    assert [ask(one["token"]).status_code for one in (revoked_later, made_later)] == [200, 401]
    new_browser.with_account(provider, "carol")
    assert browser.who == new_browser.who == ("carol@example.com", "admin")
    reader.crash(dsn)
    wait_until(lambda: problem()["count"] == 2)
    reader.run("seenit show")
    stop(server)
    assert (reader.steps, len(httpserver.log)) == ([], 1)
