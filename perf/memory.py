"""Measure the peak memory of runs and of a comparison at scale. Exits with 1 if one is too high.

python perf/memory.py [--samples 40000]

The new model is worse on every sample, which is the case that takes the most.
"""

import argparse
import sys
from pathlib import Path

import workloads
from usage import measured

MOST_MEGABYTES = 400


def commands(work, samples):
    """Each with the exit code that it must give."""
    manifest = workloads.many(work / f"many{samples}", samples)
    worse = workloads.worse(work / f"worse{samples}", samples)
    old = "run", manifest, "--metrics=text", "--cache=cache", "--out=old"
    new = *old[:-1], "--out=new", f"--outputs={worse}"
    return {
        "A run": (old, 0),
        "A run that writes a baseline": ((*old, "--baseline=old.json", "--snapshot-update"), 0),
        "A run against that baseline": ((*new, "--baseline=old.json"), 1),
        "`compare` of the two runs": (("compare", "old", "new", "--out=compared"), 1),
        "A run that replaces the baseline": ((*new, "--baseline=old.json", "--snapshot-update"), 0),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=40_000)
    parser.add_argument("--work", type=Path, default="glyphgate-runs/perf")
    args = parser.parse_args()
    (work := args.work.resolve()).mkdir(parents=True, exist_ok=True)
    (work / "old.json").unlink(missing_ok=True)
    print(f"| {args.samples:,} samples | memory | time |\n|---|--:|--:|")
    peaks = []
    for name, (words, code) in commands(work, args.samples).items():
        command = sys.executable, "-m", "glyphgate", *words
        if name in ("A run", "A run against that baseline"):
            measured([*command, "-nauto"], work, code)  # fills the cache
        usage = measured(command, work, code)
        peaks.append(usage.megabytes)
        print(f"| {name} | {usage.megabytes:.0f} MB | {usage.seconds:.0f} s |", flush=True)
    return max(peaks) >= MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
