"""File new problems among many lookalikes, in turns with an earlier release. docs/benchmarks.md has the method."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from lookalikes import MOST, SHAPES

HERE = Path(__file__).parent
RELEASE = "77e4023"
ROUNDS, PER_TURN, WARM_UP = 10, 10, 3


@dataclass
class Version:
    name: str
    source: Path
    database: Path
    shape: str
    filed: list = field(default_factory=list)
    processes: list = field(default_factory=list)

    def start(self, step, number=0):
        command = [sys.executable, HERE / "filing_store.py", step, self.database, self.shape, number]
        # Both versions get compiled bytecode, as an installed one has.
        env = os.environ | {"PYTHONPATH": str(self.source), "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.Popen(
            list(map(str, command)), env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, step, number):
        """The whole process's milliseconds."""
        began = time.perf_counter()
        with self.start(step, number) as process:
            assert process.wait() == 0, f"{self.name}: {step} failed"
        return (time.perf_counter() - began) * 1000


def released_source(scratch):
    subprocess.run(["git", "archive", "-o", scratch / "old.tar", RELEASE, "src"], cwd=HERE.parent, check=True)
    shutil.unpack_archive(scratch / "old.tar", scratch)
    return scratch / "src"


def measure(versions, stored):
    """Both file the same errors. They take turns, so that a slow spell of the machine falls on both."""
    running = [version.start("measure") for version in versions]
    turns = [range(first, first + PER_TURN) for first in range(stored, stored + ROUNDS * PER_TURN, PER_TURN)]
    for numbers, (version, process) in product(turns, zip(versions, running, strict=True)):
        print(json.dumps(list(numbers)), file=process.stdin, flush=True)
        version.filed += json.loads(process.stdout.readline())[WARM_UP if numbers is turns[0] else 0 :]
        time.sleep(0.2)  # Until its threads have stopped spinning.
    for version, process in zip(versions, running, strict=True):
        assert int(process.communicate()[0]) == turns[-1].stop, f"{version.name} merged or folded some"
    for turn, version in product(range(ROUNDS), versions):
        version.processes.append(version.run("one", turns[-1].stop + turn))


def report(old, new):
    rows = {
        "in a running process": lambda version: [clock for clock, _, _ in version.filed],
        "  its CPU time": lambda version: [cpu for _, cpu, _ in version.filed],
        "a whole process": lambda version: version.processes,
    }
    for name, times in rows.items():
        before, now = (statistics.median(times(version)) for version in (old, new))
        print(f"  {name:22}{before:8.1f} ms before {now:8.1f} ms now {before / now:6.2f} times faster")
    before, now = (dict(Counter(verdict for _, _, verdict in version.filed)) for version in (old, new))
    print(f"  verdicts: {before} before, {now} now", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=Path, help=f"the earlier release's src folder; default: {RELEASE}, from git")
    parser.add_argument("--stored", type=int, default=10_000)
    parser.add_argument("--shapes", nargs="*", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--folder", type=Path, help="keep the filled stores here, and use them again")
    args = parser.parse_args()
    if args.stored > (most := MOST - ROUNDS * (PER_TURN + 1)):
        parser.error(f"--stored can be at most {most}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folder = args.folder or scratch
        folder.mkdir(parents=True, exist_ok=True)
        sources = {"old": args.old or released_source(scratch), "new": HERE.parent / "src"}
        for shape in args.shapes:
            versions = [
                Version(name, source, folder / f"{name}-{shape}-{args.stored}.db", shape)
                for name, source in sources.items()
            ]
            for version in versions:
                version.run("fill", args.stored)
                # Each run starts from the same store.
                version.database = shutil.copyfile(version.database, scratch / f"used-{version.database.name}")
            measure(versions, args.stored)
            print(f"{shape}, among {args.stored:,}")
            report(*versions)


if __name__ == "__main__":
    main()
