"""Write a release's stores: python -m tests.store.make_release SCHEMA

Each begins as the last release's store, and gains what the new release can keep.
"""

import gzip
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pytest_httpserver import HTTPServer

from seenit import Seenit, Settings
from seenit.access.accounts import Identity
from seenit.access.model import TokenRole
from seenit.api.intake import Record, SentException, SentFrame
from seenit.api.work import CheckoutState, OpenFailure
from tests.conftest import FakeClock
from tests.servers import Postgres, program
from tests.store.released_stores import CAROL, FOLDER, JOB, RELEASED, SENT, STORM, put_in_place


def add_to(database, chat):
    clock = FakeClock()
    clock.now = now = datetime(2031, 3, 12, 11, 30, tzinfo=UTC)
    settings = Settings(user="Alice", embedder="local", slack_webhook_url=chat, log_timezone="UTC")
    with Seenit(database, settings=settings, clock=clock) as seen:
        seen.tokens.create("checkout", "ingest")
        frame = SentFrame("/app/shop/charge.py", 12, "charge")
        sent = Record(exceptions=(SentException("KeyError", "'total'", (frame,)),), language="python", trace_id="a1")
        seen.intake.send([sent], service="checkout", env="prod", release="4.2", user="checkout")
        [problem] = [one for one in seen.problems.list().items if one.title == SENT]
        seen.run_jobs(60)
        clock.advance(minutes=1)
        seen.run_jobs(60)
        seen.work.propose(problem.id, "Default a missing total to zero", ["9fceb02d0ae5"])
        seen.work.mark_flaky(problem.id)
        state = CheckoutState("9fceb02d0ae5", "4b825dc642cb", "main", now, now)
        seen.work.keep_open(JOB, [OpenFailure(problem.id, "KeyError: 'total'", state)])
        seen.notices.mute(problem.id, until=now + timedelta(days=7))

        names = ["acme", "globex", "initech", "hooli", "umbrella", "wonka", "stark", "wayne"]
        values = [seen.diagnose(STORM.format(name), investigate=False).diagnoses[0].problem.id for name in names]
        seen.fix(values[0], "Open the account")
        seen.problems.merge(*values[:3])
        seen.problems.keep_verdicts(seen.problems.look_up(STORM.format("acme")))

        carol = seen.accounts.sign_in(Identity(*CAROL, "carol@example.com", TokenRole.OPERATOR))
        seen.tokens.log_in(carol)
        seen.tokens.create_own("laptop", user=carol.holder)
        seen.terminals.approve("8552-10cd-54e9-2cdf-1603", carol)
        seen.transfer.mark_fetched("github:acme/shop", now)
        seen.memories.keep([seen.remember("The nightly close holds the ledger's lock").id])
        seen.run_jobs(60)
        return "".join(f"{line.rstrip()}\n" for line in seen.export())


def write(path, data):
    path.write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    (target := FOLDER / sys.argv[1]).mkdir()
    with HTTPServer("127.0.0.1") as chat, Postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        chat.expect_request("/").respond_with_data("ok")
        put_in_place(RELEASED[-1], file := f"{scratch}/store/seenit.db")
        (target / "export.jsonl").write_text(add_to(file, chat.url_for("/")))
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("VACUUM")
        write(target / "sqlite.db.gz", Path(file).read_bytes())

        put_in_place(RELEASED[-1], url := postgres.new_database(empty=True))
        (target / "postgres-export.jsonl").write_text(add_to(url, chat.url_for("/")))
        pg_dump = Path(program("pg_ctl")).with_name("pg_dump")
        dump = subprocess.check_output([pg_dump, "--column-inserts", "--no-owner", "--no-privileges", url])
        # Only psql knows the commands that begin with a backslash.
        write(target / "postgres.sql.gz", re.sub(rb"(?m)^(?:--|\\(?:un)?restrict ).*\n", b"", dump))
