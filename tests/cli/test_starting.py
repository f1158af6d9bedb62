"""What keeps a command quick to start: it loads little, and its short cuts give what the long way gives."""

import json
import os
import subprocess
import sys
import threading
from unittest.mock import patch

import pytest
import typer
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import seenit
from seenit import SettingsError
from seenit.cli import COMMANDS, app, shortcut
from seenit.settings import ANNOTATIONS, OTHER_VARIABLES
from seenit.settings.reading import read_settings

GROUP = typer.main.get_command(app)


def test_every_export_loads():
    assert all(getattr(seenit, name).__name__ == name for name in seenit.__all__)
    assert sorted(name for names in seenit._MODULES.values() for name in names) == seenit.__all__
    assert set(seenit.__all__) <= set(dir(seenit))


def test_a_module_is_reached_from_the_package_alone():
    script = "import seenit; print(seenit.errors.InputError is seenit.InputError, hasattr(seenit, 'nothing'))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True False\n"


def test_a_program_can_extend_the_settings():
    class Mine(seenit.Settings):
        colour: str = "red"

    assert Mine(trend_days="3").model_dump(include={"colour", "trend_days"}) == {"trend_days": 3, "colour": "red"}
    with pytest.raises(SettingsError, match="trend_days"):
        Mine(trend_days=0)


def test_each_command_is_listed_with_its_module():
    def module(command):
        return (
            next(iter(command.commands.values()), None).callback if hasattr(command, "commands") else command.callback
        )

    found = {name: module(command).__module__ for name, command in GROUP.commands.items()}
    assert found == {name: f"seenit.cli.{module}" for module, names in COMMANDS.items() for name in names}


def test_threads_share_one_of_each_part(open_seenit):
    seen, got = open_seenit(), []
    threads = [threading.Thread(target=lambda: got.append(seen.intake)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(got) == 8
    assert len(set(map(id, got))) == 1


@pytest.mark.parametrize("path", shortcut.QUICK_COMMANDS)
@hypothesis_settings(max_examples=150)
@given(data=st.data())
def test_the_shortcut_reads_a_command_line_as_typer_does(path, data):
    command = GROUP
    for name in path:
        command = command.commands[name]
    flags = [flag for one in command.params for flag in (*one.opts, *one.secondary_opts) if flag.startswith("-")]
    texts = st.sampled_from(
        ["a.log", "json", "JSON", "openai", "", " ", "-", "--", "-h", "--nope", "-fy", "-tx", "a=b"]
    )
    word = st.sampled_from(flags) | texts | st.builds("{}={}".format, st.sampled_from(flags), texts)
    words = data.draw(st.lists(word, max_size=5))
    try:
        values = shortcut.values_for(shortcut._command(app, *path), words)
    except (LookupError, ValueError, StopIteration):
        return
    parsed = command.make_context(path[-1], list(words)).params
    assert values == {name: list(one) or None if isinstance(one, tuple | list) else one for name, one in parsed.items()}


def test_the_shortcut_takes_the_usual_command_lines():
    usual = ["diagnose", "diagnose a.log --no-investigate --format=json -y", "run -o a.md make -j", "hook claude-code"]
    assert all(shortcut.shortcut(app, line.split()) for line in usual)
    assert not any(shortcut.shortcut(app, line.split()) for line in ["diagnose -h", "run", "hook", "list", ""])


def _outcome(read, given):
    try:
        settings = read(**given)
    except SettingsError as error:
        return str(error)
    shown = [(name, one.get_secret_value() if hasattr(one, "get_secret_value") else one) for name, one in settings]
    return shown, settings.model_fields_set


_NAMES = st.sampled_from(list(ANNOTATIONS)) | st.sampled_from(["url", "token", "user", "embedding_model", "log_files"])
_TEXTS = st.sampled_from(
    ["", " ", "none", "openai", "7", "UTC", "a, b", "~/x", "https://a.test/", "http://", "http://a b", "é"]
)
_VARIABLES = _NAMES.map("SEENIT_{}".format).map(str.upper) | st.sampled_from([*OTHER_VARIABLES.values(), "seenit_env"])


@hypothesis_settings(max_examples=150)
@given(
    variables=st.dictionaries(_VARIABLES, _TEXTS, max_size=2),
    file=st.dictionaries(_NAMES | st.just("misspelt"), _TEXTS | st.just(3), max_size=2),
    arguments=st.sampled_from([{}, {"user": "carol"}, {"database_url": "a.db", "url": None}]),
)
def test_a_command_reads_the_settings_as_the_library_does(tmp_path_factory, variables, file, arguments):
    config = tmp_path_factory.getbasetemp() / "drawn.toml"
    config.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in file.items()))
    with patch.dict(os.environ, variables | {"SEENIT_CONFIG": str(config)}):
        assert _outcome(read_settings, arguments) == _outcome(seenit.Settings, arguments)


def test_a_plainly_read_secret_is_never_printed(monkeypatch):
    monkeypatch.setenv("SEENIT_TOKEN", "hunter2")
    settings = read_settings()
    assert not isinstance(settings, seenit.Settings)
    assert settings.token.get_secret_value() == "hunter2"
    assert "hunter2" not in f"{settings} {settings.token} {dict(settings)} {vars(settings)}"
