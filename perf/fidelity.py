"""How well the default engine reads, beside RapidOCR's defaults on the same pictures.

python perf/fidelity.py [MANIFEST of drawn text]
"""

import sys
from pathlib import Path
from statistics import fmean

import peers
import workloads

from glyphgate import EngineOptions
from glyphgate.benchmarks import sources
from glyphgate.cli.calibration import token_f1
from glyphgate.devices import cores
from glyphgate.outputs.backgrounds import on_contrasting_background
from glyphgate.outputs.images import load_image
from glyphgate.outputs.locate import OutputFolder
from glyphgate.read.checked_reader import CheckedReader


def ours(profile):
    reader = CheckedReader("rapidocr", EngineOptions(threads=cores(), profile=profile))
    return lambda rgb: [line.text for line in reader.read(rgb)]


if __name__ == "__main__":
    sets = {
        "20 pages of 10-pixel text": [workloads.small_page(seed) for seed in range(20)],
        "20 titles above 10-pixel text": [workloads.mixed_page(seed) for seed in range(20)],
    }
    for manifest in map(Path, sys.argv[1:]):
        folder, samples = (
            OutputFolder(manifest.parent),
            sources.load([str(manifest)], {}, None).samples,
        )
        sets[manifest.name] = [
            (on_contrasting_background(load_image(folder.find(s))), s.text) for s in samples
        ]
    peer = peers.rapidocr(None)
    readers = {
        "RapidOCR's defaults": lambda rgb: peer(rgb[..., ::-1].copy()),
        "default": ours("default"),
    }
    if "bf16" in Path("/proc/cpuinfo").read_text():
        readers["fast"] = ours("fast")
    print(f"| word F1 on | {' | '.join(readers)} |\n|---|{'--:|' * len(readers)}")
    for name, pictures in sets.items():
        f1s = (
            fmean(token_f1(" ".join(read(p)), t) for p, t in pictures) for read in readers.values()
        )
        print(f"| {name} | {' | '.join(f'{f1:.3f}' for f1 in f1s)} |", flush=True)
