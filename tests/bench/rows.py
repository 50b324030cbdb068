"""A benchmark's results: rows of our times beside peers', as a table and as JSON."""

import statistics

import numpy as np


def summary(times):
    """The median and the spread of some milliseconds."""
    return {
        "ms": statistics.median(times),
        "min": min(times),
        "max": max(times),
        "runs": len(times),
    }


def show(times):
    digits = 3 if times["ms"] < 10 else 1 if times["ms"] < 100 else 0
    spread = (
        f"{times['min']:.{digits}f}-{times['max']:.{digits}f}" if times["runs"] > 1 else "one run"
    )
    return f"{times['ms']:.{digits}f} ({spread})"


def take_turns(contestants, rounds, patience=3000):
    """Calls each in turn, so that all meet the same state of the machine, and returns their
    milliseconds. One that has had `patience` milliseconds drops out."""
    times = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, run in contestants.items():
            if sum(times[name]) < patience:
                times[name] += np.atleast_1d(run()).tolist()
    return times


def make_row(work, ours, peers):
    """`peers` maps a name to its milliseconds. One that could not run has none."""
    row = {
        "work": work,
        "ours": summary(ours),
        "peers": {name: summary(times) for name, times in peers.items() if times},
    }
    beside = "; ".join(
        f"{name} {show(times)}, ratio {row['ours']['ms'] / times['ms']:.2f}"
        for name, times in row["peers"].items()
    )
    print(f"{work:<44} {show(row['ours']):<24} {beside}", flush=True)
    return row
