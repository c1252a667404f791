"""Where a suite's outputs lie when the user has named no folder."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from glyphgate.benchmarks.sources import is_benchmark_name
from glyphgate.files import digest
from glyphgate.options.declarations import with_role
from glyphgate.outputs.locate import OutputFolder
from glyphgate.sample import Sample
from glyphgate.suite.layers import Layer

GENERATOR_SETTINGS = set(with_role("makes outputs"))
_MAKING_OR_CHOOSING = with_role("makes outputs", "chooses samples")


def own_outputs_folder(source: str, name: str, marker: Layer, home: Path) -> Path:
    """Return the folder that a generator fills: in `outputs`, beside the suite's file if any.

    Markers that share a suite file but would generate different outputs each get their own folder.
    """
    if not is_benchmark_name(source):
        path = Path(source)
        home = path if path.is_dir() else path.parent
        name = re.sub(r"[^\w-]+", "-", path.resolve().name if path.is_dir() else path.name)
    chosen = {key: value for key, value in marker.items() if key in _MAKING_OR_CHOOSING}
    if chosen:
        name += "-" + digest(json.dumps(chosen, sort_keys=True).replace(str(home), ""))[:6]
    return home / "outputs" / name


def first_output(folder: Path, samples: Iterable[Sample]) -> Path | None:
    """Return the first file in `folder` that would be scored for a sample, or None."""
    listing = OutputFolder(folder)
    for sample in samples:
        inputs = [sample.reference, None if sample.is_own_output else sample.source]
        resolved = [path.resolve() for path in inputs if isinstance(path, Path)]
        for path in listing.candidates(sample):
            if path.resolve() not in resolved:
                return path
    return None
