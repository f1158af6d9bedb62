"""`seenit diagnose` on large logs, as a whole process, beside Drain3 and grep. docs/benchmarks.md has the method."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import NamedTuple

DRAIN3 = shlex.split("uv run --quiet --no-project --compile-bytecode --with drain3 python")
# Drain3 is spared each line's timestamp, as its own examples do.
MINER = """
import sys
from drain3 import TemplateMiner
miner = TemplateMiner()
for line in open(sys.argv[1]):
    miner.add_log_message(line.rstrip().split(" ", 2 if line[0] == "{" else 1)[-1])
"""
STORES = count()


class Run(NamedTuple):
    seconds: float
    megabytes: int
    output: str


def run(*command):
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Run(time.perf_counter() - began, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10), output)


def written(maker, path, megabytes, *flags):
    """The true count of each failure."""
    with path.open("w") as file:
        made = subprocess.run([sys.executable, maker, str(megabytes), *flags], stdout=file, stderr=subprocess.PIPE)
    return sorted(json.loads(made.stderr.splitlines()[-1]).values())


def diagnose(log, counts):
    """Each run has a new store, so it also makes the store, loads the embedding model and investigates."""
    done = run(sys.executable, "-m", "seenit", "diagnose", log, "--json", "--database", f"{log}-{next(STORES)}.db")
    found = sorted(one["count"] for one in json.loads(done.output)["diagnoses"])
    assert found == counts, f"{log.name}: counted {found}, not {counts}"
    return done


def compare(name, log, counts, drain3, rounds):
    """They take turns, after one that only warms up. Returns Seenit's seconds."""
    runs = defaultdict(list)
    for _ in range(rounds + 1):
        runs["Seenit"].append(diagnose(log, counts))
        runs["Drain3"].append(run(*drain3, "-c", MINER, log))
        runs["grep"].append(run("grep", "-ciE", "error|exception|fail", log))
    seconds = {tool: statistics.median(one.seconds for one in done[1:]) for tool, done in runs.items()}
    times = ", ".join(f"{tool} {value:.2f} s" for tool, value in seconds.items())
    peak = max(one.megabytes for one in runs["Seenit"])
    print(f"{name}: {times}; {seconds['Drain3'] / seconds['Seenit']:.2f} times Drain3's speed; {peak} MB", flush=True)
    return seconds["Seenit"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maker", help="a script that takes MEGABYTES [--json], and ends its errors with the counts")
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer-python", help="an interpreter that has drain3; default: uv makes one")
    args = parser.parse_args()
    peer = [args.peer_python] if args.peer_python else DRAIN3
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "service.log"
        for name, flags in (("plain", []), ("JSON", ["--json"])):
            counts = written(args.maker, log, args.megabytes, *flags)
            seconds = compare(f"{args.megabytes} MB, {name}", log, counts, peer, args.rounds)
            large = diagnose(log, written(args.maker, log, 10 * args.megabytes, *flags))
            print(
                f"  ten times larger: {large.seconds:.1f} s, {large.seconds / seconds:.1f} times; {large.megabytes} MB"
            )
            counts = written(args.maker, log, 20, *flags)
            subprocess.run(["tr", "\n", " "], stdin=log.open(), stdout=log.with_suffix(".line").open("w"), check=True)
            line = diagnose(log.with_suffix(".line"), counts)
            print(f"  20 MB as one line: {line.seconds:.1f} s; {line.megabytes} MB", flush=True)


if __name__ == "__main__":
    main()
