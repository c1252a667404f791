"""Check that a GPU reads as the CPU does, time both, and print a table for the manual.

python perf/gpu.py [--pages 4000] [--device cuda] [MANIFEST of more pictures to compare on]

Each row is a whole `glyphgate run -n auto` with a cold cache, start-up included. It exits with 1 if
more than one picture in 39 is read otherwise at full precision.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads

from glyphgate.devices import cores, visible_gpus


def timed(manifest, *options):
    with tempfile.TemporaryDirectory() as folder:
        words = ["run", manifest, "--metrics=text", "-nauto", *options]
        words += [f"--out={folder}/out", f"--cache={folder}/cache"]
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "glyphgate", *words], capture_output=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit((done.stdout + done.stderr).decode()[-2000:])
        with Path(folder, "out/samples.jsonl").open("rb") as lines:
            return seconds, [json.loads(line)["reading"] for line in lines]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="*", type=Path)
    parser.add_argument("--pages", type=int, default=4000)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--work", type=Path, default="glyphgate-runs/perf")
    args = parser.parse_args()
    on_torch = f"--device={args.device}", "--runtime=torch"
    routes = {"cpu, onnxruntime": ("--device=cpu",), f"{args.device}, torch": on_torch}
    if args.device != "cpu" and visible_gpus():
        subprocess.run(["nvidia-smi", "-L"], check=True)
        routes[f"{args.device}, torch, fast"] = (*on_torch, "--profile=fast")
    print(f"{cores()} cores\n\n| pictures | on | a minute | times the CPU | read alike |")
    print("|---|---|--:|--:|--:|")
    agreed = True
    for manifest in (
        workloads.pages(args.work / f"pages{args.pages}", args.pages),
        *args.manifests,
    ):
        first = None
        for name, options in routes.items():
            seconds, readings = timed(manifest, *options)
            first = first or (seconds, readings)
            same, total = sum(map(str.__eq__, readings, first[1])), len(readings)
            agreed &= "fast" in name or total - same <= total / 39
            figures = f"{60 * total / seconds:,.0f} | {first[0] / seconds:.1f} | {same:,}"
            print(f"| {total:,} of {manifest.name} | {name} | {figures} |", flush=True)
    sys.exit(not agreed)
