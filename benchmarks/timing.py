"""Timing and memory, the same way for Seenit and its peer."""

import json
import resource
import statistics
import sys
import time


def milliseconds(work, item):
    began = time.perf_counter()
    work(item)
    return (time.perf_counter() - began) * 1000


def percentiles(times):
    return statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]


def take_turns(works):
    """Answer each line of input, a work's name and its items, with their times. The first item only warms up."""
    for name, items in map(json.loads, sys.stdin):
        print(json.dumps([milliseconds(works[name], item) for item in items][1:]), flush=True)
    print(megabytes())


def megabytes():
    """Peak resident memory."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak / (2**20 if sys.platform == "darwin" else 2**10))
