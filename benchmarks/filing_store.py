"""One version's side of the filing benchmark: filing_store.py fill|measure DATABASE SHAPE STORED"""

import json
import sys
import time
from pathlib import Path

from lookalikes import SHAPES
from remembering import Remembering

from seenit import Seenit, Settings


def fill(database, error, stored):
    """It resumes where it was stopped. Embedding afterwards is quicker, and gives the same store."""
    with Seenit(database, settings=Settings(embedder="none")) as seen:
        for number in range(seen.problems.list().total, stored):
            seen.learn(error(number))
        assert seen.problems.list().total == stored, "some were merged or folded"
    with Seenit(database) as seen:
        vectors = seen._resources.index.vectors
        vectors.embedder = Remembering(vectors.embedder, Path(database).with_name("vectors.db"))
        seen.reindex()


def file_new(seen, text):
    """Milliseconds by the clock and of CPU, and what the user is told."""
    began, used = time.perf_counter(), time.process_time()
    [diagnosis] = seen.diagnose(text, investigate=False).diagnoses
    times = [(time.perf_counter() - began) * 1000, (time.process_time() - used) * 1000]
    assert diagnosis.verdict != "known" and diagnosis.problem.count == 1
    return [*times, diagnosis.verdict]


def measure(database, error):
    """Answer each line of input, a list of numbers, with their results. The last line is the count of problems."""
    with Seenit(database) as seen:
        for numbers in map(json.loads, sys.stdin):
            print(json.dumps([file_new(seen, error(number)) for number in numbers]), flush=True)
        print(seen.problems.list().total)


if __name__ == "__main__":
    step, database, shape, stored = sys.argv[1:]
    if step == "fill":
        fill(database, SHAPES[shape], int(stored))
    else:
        measure(database, SHAPES[shape])
