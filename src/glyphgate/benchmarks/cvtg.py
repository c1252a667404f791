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
# The digest of the samples pins the download, because the authors publish no commit for it.
_DIGEST = "036c1505916a008d"
_PLAIN = "CVTG"
_STYLED = "CVTG-Style"
_FIRST_FILE = f"{_PLAIN}/2.json"

Folder = Path | zipfile.Path


def _load(part: str, dataset: str | None) -> list[Sample]:
    if dataset:
        path = published.in_copy(dataset, _FIRST_FILE, "CVTG-2K.zip")
        return _samples(_root_in_archive(path) if path.suffix == ".zip" else path.parent.parent)
    archive = published.fetched(URL, "", "cvtg")
    samples = _samples(_root_in_archive(archive))
    if identity(samples)["digest"] != _DIGEST:
        raise GlyphgateError(
            f"{archive} holds other prompts than the published numbers rest on; "
            "to use them anyway, name it with --dataset"
        )
    return samples


def _root_in_archive(path: Path) -> zipfile.Path:
    """Find the folder in a zip file that holds the benchmark's two folders."""
    archive = zipfile.ZipFile(path)
    if any(member.file_size > limits.TABLE_BYTES for member in archive.infolist()):
        raise GlyphgateError(f"{path} holds a file over the limit of a manifest")
    names = [name for name in archive.namelist() if name.endswith(_FIRST_FILE)]
    if not names:
        raise GlyphgateError(f"{path} holds no {_FIRST_FILE}")
    return zipfile.Path(archive, min(names, key=len).removesuffix(_FIRST_FILE))


def _samples(root: Folder) -> list[Sample]:
    samples = []
    for kind in (_PLAIN, _STYLED):
        for regions in range(2, 6):
            file = root / _folder_name(root, kind) / f"{regions}.json"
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


def _folder_name(root: Folder, kind: str) -> str:
    """Return a folder's name as it is spelt in `root`. The authors' README writes `CVTG-style`."""
    other = kind.replace("Style", "style")
    return other if (root / other).exists() and not (root / kind).exists() else kind


def _arrange(samples: list[Sample], layout: Layout) -> list[Sample]:
    name = _folder_name(layout.folder, _STYLED) if layout.folder else _STYLED
    if name != _STYLED:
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
