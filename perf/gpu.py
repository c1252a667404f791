"""Measure the default reader on a GPU, and check that it reads there as it does on the CPU.

python perf/gpu.py [MANIFEST of real pictures] [--device cuda]

It needs no network, and takes under ten minutes: on a slow device it scores fewer samples. It exits
with 1 if two runs differ, or if more than one sample in 39 is read otherwise than on the CPU at
full precision. With `--device cpu --samples 2` it shows that all of it works without a GPU.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import workloads
from one_worker import work_on
from tabulate import tabulate
from usage import measured

from glyphgate import load_samples
from glyphgate.devices import cores, visible_gpus

SECONDS = 240  # that the scoring in all timed runs together may be expected to take
CPU = {"device": "cpu", "runtime": "onnxruntime"}


class Workload(NamedTuple):
    name: str
    manifest: Path
    checked: int  # its first so many samples are also read on the CPU, and by one worker alone
    settings: dict


class WholeRun(NamedTuple):
    scores: list[dict]
    seconds: float
    steady: str  # samples a minute, once the workers have started
    host_megabytes: float  # of the largest process
    gpu_megabytes: float  # of all workers together


def make_workloads(real, most, work):
    pages, pictures, clips = (min(most, number) for number in (4000, 1000, 360))
    found = [Workload("pages", workloads.pages(work / f"pages{pages}", pages), 4 * cores(), {})]
    if real:
        copies = workloads.copies(work / "real", real.resolve(), pictures)
        found.append(Workload("real pictures", copies, min(110, len(load_samples(real))), {}))
    frames = workloads.clips(work / f"frames{clips}", clips, as_frames=True)[0]
    return [*found, Workload("clips", frames, 3 * cores(), {"protocol": "text-animator"})]


def routes_on(device):
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    found = {"torch": {"device": device, "runtime": "torch"}}
    if device != "cpu":
        found["torch, fast"] = {**found["torch"], "profile": "fast"}
        if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            found["onnxruntime"] = {"device": device, "runtime": "onnxruntime"}
    return found


def gpu_megabytes():
    if not visible_gpus():
        return 0.0
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split())) * 2**20 / 1e6


def whole_run(manifest, settings, work):
    """`glyphgate run -n auto` with a cold cache, start-up and report included."""
    for folder in ("gpu-cache", "gpu-out"):
        shutil.rmtree(work / folder, ignore_errors=True)
    command = [sys.executable, "-m", "glyphgate", "run", manifest, "-nauto", "--cache=gpu-cache"]
    command += ["--out=gpu-out", *(f"--{name}={value}" for name, value in settings.items())]
    used = [gpu_megabytes()]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(measured, command, work)
        while wait([running], timeout=3).not_done:
            used.append(gpu_megabytes())
    usage = running.result()
    with (work / "gpu-out/samples.jsonl").open("rb") as lines:
        scores = list(map(json.loads, lines))
    ends = sorted(file.stat().st_mtime for file in work.glob("gpu-cache/scores*/*/*"))
    return WholeRun(scores, usage.seconds, steady_rate(ends), usage.megabytes, max(used) - used[0])


def steady_rate(ends):
    """Samples a minute. The workers' first samples end together, so the clock starts after them."""
    later = len(ends) - cores()
    return f"{60 * later / (ends[-1] - ends[cores() - 1]):,.0f}" if later >= cores() else "too few"


def one_worker(manifest, settings):
    """In a new process, which leaves the GPU as it found it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work_on, manifest, settings).result()


def agreeing(scores, others, fields):
    pairs = zip(scores, others, strict=False)
    return sum(all(one[field] == other[field] for field in fields) for one, other in pairs)


def texts_of(scores):
    """What was read: in a picture, and for each line in each frame of a clip."""
    for score in scores:
        frames = [frame["reading"] for line in score["lines"] for frame in line["frames"]]
        yield {"texts": [score["reading"], *frames]}


def measure(workload, routes, work):
    """Yields a column of the table for each backend, and whether its checks held."""
    common = {"metrics": "text", **workload.settings}
    checked = workloads.first(workload.manifest, workload.checked)
    on_cpu = whole_run(checked, common | CPU, work)
    total = len(on_cpu.scores)
    for name, backend in routes.items():
        if "profile" in backend and workload.name == "clips":
            continue
        alone = one_worker(checked, common | backend)
        sharing = cores() if backend["device"] == "cpu" else 1  # a GPU takes its workers in turn
        each = max(alone.networks / sharing, (alone.host + alone.networks) / cores())
        timed = workloads.first(
            workload.manifest, max(total, int(SECONDS / (3 * len(routes)) / each))
        )
        run = whole_run(timed, common | backend, work)
        alike = agreeing(texts_of(run.scores), texts_of(on_cpu.scores), ["texts"])
        # The counts hold confidences, so these are equal only if the networks' bits were.
        equal = agreeing(run.scores, alone.scores, ["reading", "counts", "detections", "lines"])
        column = {
            "": f"{workload.name}, {name}",
            "Samples": f"{len(run.scores):,}",
            "A minute, start-up included": f"{60 * len(run.scores) / run.seconds:,.0f}",
            "A minute, once started": run.steady,
            "A minute on the CPU, once started": on_cpu.steady,
            "Read as on the CPU": f"{alike} of {total}",
            "Equal in two runs": f"{equal} of {total}",
            "Captures, replays": f"{alone.captures}, {alone.replays:,}",
            "Host, ms a sample": f"{1000 * alone.host:.0f}",
            "Networks, ms a sample": f"{1000 * alone.networks:.1f}",
            "A worker's tensors on the GPU, MB": f"{alone.megabytes:,.0f}",
            "All workers on the GPU, MB": f"{run.gpu_megabytes:,.0f}",
            "Largest process, MB": f"{run.host_megabytes:,.0f}",
            "The networks ran": "; ".join({s["execution"] or "without graphs" for s in run.scores}),
        }
        print(*column.values(), sep=" | ", file=sys.stderr, flush=True)
        yield column, equal == total and ("profile" in backend or total - alike <= total / 39)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="?", type=Path, help="a manifest of real pictures")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--samples", type=int, default=4000, help="the most in any workload")
    parser.add_argument("--work", type=Path, default="glyphgate-runs/perf")
    args = parser.parse_args()
    work, routes = args.work.resolve(), routes_on(args.device)
    if visible_gpus():
        subprocess.run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], check=True)
    print(f"{cores()} cores, --device {args.device}", flush=True)
    if not args.real:
        print("No manifest was given, so real pictures are not measured.")
    if args.device != "cpu" and "onnxruntime" not in routes:
        print("onnxruntime's CUDA build is not installed, so it is not measured.")
    found = [
        result
        for workload in make_workloads(args.real, args.samples, work)
        for result in measure(workload, routes, work)
    ]
    head, *rows = ([name, *(column[name] for column, _ in found)] for name in found[0][0])
    print(f"\n{tabulate(rows, head, 'github', disable_numparse=True)}")
    return not all(held for _, held in found)


if __name__ == "__main__":
    sys.exit(main())
