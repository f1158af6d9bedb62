"""Seenit beside mem0, on the same texts and with the same embedding model. docs/benchmarks.md has the method."""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import texts
import timing

HERE = Path(__file__).parent
PEER = shlex.split("uv run --quiet --no-project --compile-bytecode --with 'mem0ai>=2.2,<3' --with fastembed python")
SEENIT = [sys.executable, "-m", "seenit"]
ROUNDS = 8
IMPORTED = 400
WORKS = ("known", "similar", "recall", "embed", "store", "import")


@dataclass
class Store:
    name: str
    size: int
    command: Callable[[str], list]
    """The command for a step."""
    times: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    notes: dict[str, float] = field(default_factory=dict)

    def run(self, step):
        done = subprocess.run(list(map(str, self.command(step))), check=True, stdout=subprocess.PIPE, text=True)
        return json.loads(done.stdout.splitlines()[-1])


def whole_process(*command):
    """Its seconds."""
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def items(work, store, turn, fresh):
    """The record numbers for one turn. The first only warms up."""
    first = fresh + 2_000 * turn
    if work in ("embed", "store"):
        return list(range(first + 1, first + 500, 10))
    if work == "import":
        return [list(range(first + 500, first + 520)), list(range(first + 1_000, first + 1_000 + IMPORTED))]
    count = 6 if store.name == "mem0" else 16 if work == "similar" else 31
    return texts.sample(store.size, count * ROUNDS, traces=work != "recall")[turn::ROUNDS]


def measure(stores):
    """The stores take turns, so that a slow spell of the machine falls on all of them. Writes come last."""
    fresh = 10**7 + int(time.time()) % 10**6 * 20_000
    processes = [
        subprocess.Popen(
            list(map(str, store.command("measure"))), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        for store in stores
    ]
    for work, turn, (store, process) in product(WORKS, range(ROUNDS), zip(stores, processes, strict=True)):
        if store.name != "mem0" or work not in ("similar", "embed"):
            print(json.dumps([work, items(work, store, turn, fresh)]), file=process.stdin, flush=True)
            times = json.loads(process.stdout.readline())
            store.times[work] += [times[0] / IMPORTED] if work == "import" else times
            time.sleep(0.2)  # Until its threads have stopped spinning.
    for store, process in zip(stores, processes, strict=True):
        store.notes["peak MB"] = int(process.communicate()[0])


def whole_processes(folder, ours, peer):
    (folder / "known.log").write_text(texts.text(0, again=1))
    diagnose = [*SEENIT, "diagnose", folder / "known.log", "--database", folder / f"seenit-{ours.size}.db"]
    for turn, (store, command) in product(range(ROUNDS + 1), [(ours, diagnose), (peer, peer.command("one"))]):
        seconds = whole_process(*command)
        store.times["process"] += [seconds * 1000] if turn else []


def report(stores):
    def ratios(slower, quicker):
        return ", ".join(
            f"{work} {statistics.median(times) / statistics.median(quicker.times[work]):.2f}"
            for work, times in slower.times.items()
            if work in quicker.times
        )

    for store in stores:
        print(f"\n{store.name}, {store.size:,} stored: {store.notes}")
        for work, times in store.times.items():
            print("  {:10}p50 {:9.2f} ms   p95 {:9.2f} ms".format(work, *timing.percentiles(times)))
        base = stores[0] if store.name == "mem0" else next(other for other in stores if other.name == store.name)
        if base is not store:
            print(f"  times that of {base.name} with {base.size:,}: {ratios(store, base)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000], help="mem0 runs at the first")
    parser.add_argument("--postgres", nargs="*", default=[], metavar="URL", help="an empty database for each size")
    parser.add_argument("--folder", type=Path, help="keep the filled stores here, and use them again")
    parser.add_argument("--peer-python", help="an interpreter that has mem0ai and fastembed; default: uv makes one")
    parser.add_argument("--skip", nargs="*", default=[], choices=["peer"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        folder.mkdir(exist_ok=True)

        def ours(name, size, database):
            return Store(name, size, lambda step: [sys.executable, HERE / "stores.py", folder, step, size, database])

        stores = [ours("SQLite", size, folder / f"seenit-{size}.db") for size in args.sizes]
        stores += [ours("PostgreSQL", *pair) for pair in zip(args.sizes, args.postgres, strict=False)]
        for store in stores:
            store.run("fill")
            store.notes |= store.run("exact")
        if "peer" not in args.skip:
            size, python = args.sizes[0], [args.peer_python] if args.peer_python else PEER
            stores.append(
                peer := Store(
                    "mem0", size, lambda step: [*python, HERE / "peer.py", folder / f"mem0-{size}", step, size]
                )
            )
            if not (filled := folder / f"mem0-{size}.filled").exists():
                peer.run("fill")
                filled.touch()
            whole_processes(folder, stores[0], peer)
        measure(stores)
        report(stores)


if __name__ == "__main__":
    main()
