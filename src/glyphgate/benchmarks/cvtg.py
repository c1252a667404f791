"""CVTG-2K (Du et al. 2025): 2,000 scenes with two to five short texts each."""

import zipfile
from pathlib import Path

from glyphgate import limits
from glyphgate.benchmarks import published, selection
from glyphgate.benchmarks.benchmark import Benchmark, Layout
from glyphgate.benchmarks.tables import parse_json
from glyphgate.errors import GlyphgateError
from glyphgate.sample import Sample, identity, make_sample

URL = "https://huggingface.co/datasets/dnkdnk/CVTG-2K/resolve/main/CVTG-2K.zip"
_DIGEST = "036c1505916a008d"  # of the samples: it pins the download, whose commit is not published
_FIRST, _STYLED = "CVTG", "CVTG-Style"

Folder = Path | zipfile.Path


def _load(part: str, dataset: str | None) -> list[Sample]:
    if dataset:
        found = published.in_copy(dataset, f"{_FIRST}/2.json", "CVTG-2K.zip")
        return _samples(_in_archive(found) if found.suffix == ".zip" else found.parent.parent)
    samples = _samples(_in_archive(archive := published.fetched(URL, "", "cvtg")))
    if identity(samples)["digest"] != _DIGEST:
        raise GlyphgateError(
            f"{archive} holds other prompts than the published numbers rest on; "
            "to use them anyway, name it with --dataset"
        )
    return samples


def _in_archive(path: Path) -> zipfile.Path:
    archive, first = zipfile.ZipFile(path), f"{_FIRST}/2.json"
    if any(m.file_size > limits.TABLE_BYTES for m in archive.infolist()):
        raise GlyphgateError(f"{path} holds a file over the limit of a manifest")
    if not (names := [name for name in archive.namelist() if name.endswith(first)]):
        raise GlyphgateError(f"{path} holds no {first}")
    return zipfile.Path(archive, min(names, key=len).removesuffix(first))


def _samples(root: Folder) -> list[Sample]:
    samples = []
    for kind in (_FIRST, _STYLED):
        for regions in range(2, 6):
            file = root / _spelt(root, kind) / f"{regions}.json"
            for row in parse_json(file.read_text(encoding="utf-8-sig"), str(file))["data_list"]:
                fields = {
                    "id": f"{kind}/{regions}/{row['index']}",
                    "prompt": row["prompt"],
                    "text": published.between("'", row["prompt"]),
                    "subset": f"regions-{regions}",
                    "other_subsets": [kind],
                }
                samples.append(make_sample(str(file), fields))
    return samples


def _spelt(root: Folder, kind: str) -> str:
    """The authors' README writes the second folder with a small s."""
    other = kind.replace("Style", "style")
    return other if (root / other).exists() and not (root / kind).exists() else kind


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    if layout.folder and (name := _spelt(layout.folder, _STYLED)) != _STYLED:
        samples = [s.model_copy(update={"output": s.id.replace(_STYLED, name)}) for s in samples]
    return selection.arranged(samples, layout)


BENCHMARK = Benchmark(
    name="cvtg",
    load=_load,
    protocol="cvtg",
    arrange=_arrange,
    prompts=2000,
    languages="English",
    licence="none stated",
)
