"""The options that the command line, pytest and the suite file share.

pytest imports this in every project, so it uses the standard library only. `Settings` has a field
of the same name for each option, and does the validation.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple


class Option(NamedTuple):
    """How one setting is given on a command line."""

    name: str
    kind: Literal["value", "path", "paths", "flag", "list", "pairs"]
    metavar: str
    help: str


GROUPS = {
    "samples": (
        Option("protocol", "value", "NAME", "how to score (default: the benchmark's own)"),
        Option("protocol_options", "pairs", "NAME=VALUE", "the protocol's own settings"),
        Option(
            "outputs",
            "path",
            "DIR",
            "the media (default: the manifest's folder; with a generator, outputs/SUITE)",
        ),
        Option("dataset", "value", "DIR", "a local copy of the benchmark's files"),
        Option("columns", "pairs", "FIELD=HEADER", "read a field from a column of another name"),
        Option("limit", "value", "N", "score a seeded subset of N prompts"),
        Option("seed", "value", "N", "seed of subsets, generation and intervals (default: 0)"),
        Option("seeds", "value", "N", "outputs per prompt, named ID_0 to ID_<N-1>"),
        Option("match", "value", "HOW", "pair samples with files by name (default), or by order"),
        Option("grid", "value", "COLUMNS,ROWS", "each file is a grid of outputs, as 2,2"),
        Option(
            "skip_unreadable", "flag", "", "leave out samples in a script that the reader lacks"
        ),
    ),
    "generating": (
        Option("generator", "value", "SPEC", "how to make the outputs, such as diffusers:FOLDER"),
        Option("generator_options", "pairs", "NAME=VALUE", "passed to the generator"),
        Option("checkpoint", "list", "PATH|LABEL", "what identifies the model behind a generator"),
        Option("size", "value", "WxH", "the size to generate (default: each sample's own)"),
        Option("length", "value", "N", "frames to generate (default: 16 for video, else 1)"),
        Option("reuse_existing", "flag", "", "score files that the generator did not make"),
        Option("resume", "flag", "", "keep the outputs of a run that ended without a verdict"),
        Option("refused", "value", "WHAT", "a refused prompt is an error (default), or zero"),
    ),
    "reading": (
        Option("ocr", "value", "NAME", "rapidocr (default), tesseract, transformers:MODEL, ..."),
        Option("ocr_options", "pairs", "NAME=VALUE", "the reader's own settings, as model=NAME"),
        Option("official", "flag", "", "read and score as the benchmark's authors do"),
        Option("ocr_language", "value", "CODE", "such as ru, for samples without a lang"),
        Option("ocr_models", "path", "DIR", "the engine's model folder"),
        Option("ocr_python", "path", "FILE", "the interpreter that has PaddleOCR"),
        Option("profile", "value", "NAME", "default, or fast for half precision"),
        Option("runtime", "value", "NAME", "auto (torch, if it sees a GPU), onnxruntime or torch"),
        Option("reading_method", "value", "N", "1 or 2 (default: the baseline's, or else 2)"),
        Option("readings", "path", "FILE", "text read elsewhere; needs no media and no OCR"),
        Option("word_similarity", "value", "N", "similarity at which words match (default: 80)"),
        Option("frames", "value", "N", "frames to sample (default: 16), first, middle or all"),
        Option("follow", "flag", "", "let boxes and polygons follow moving text"),
        Option("positions", "value", "WHAT", "use the lines' positions (default), or ignore them"),
        Option("fold", "list", "WHAT,...", "ignore case, spaces or punctuation in lines"),
    ),
    "embedding": (
        Option("metrics", "list", "FAMILY,...", "the families to measure: text, clip, fid, dino"),
        Option("clip_weights", "value", "NAME|PATH", "CLIP ViT-B/32 weights"),
        Option("clip_text", "value", "WHICH", "embed the prompt (default) or the target"),
        Option("clip_truncation", "value", "MODE", "keep-end (default), or paper"),
        Option("references", "path", "DIR", "real media for FID, in place of each sample's own"),
        Option("fid_variant", "value", "NAME", "clean (default) or torchvision"),
        Option("fid_weights", "value", "NAME|PATH", "Inception weights"),
        Option("dino_weights", "value", "NAME|PATH", "DINOv2 weights"),
        Option("precision", "value", "NAME", "of embeddings: fp32 (default), tf32 or fp16"),
        Option("batch", "value", "N", "frames embedded at once (default: 16)"),
    ),
    "gates": (
        Option("min", "pairs", "METRIC=V", "least value overall, or as SUBSET.METRIC=V"),
        Option("max", "pairs", "METRIC=V", "greatest value overall, or as SUBSET.METRIC=V"),
        Option("sample_min", "pairs", "METRIC=V", "least value for each sample"),
        Option("sample_max", "pairs", "METRIC=V", "greatest value for each sample"),
        Option("allowance", "value", "SHARE", "share of samples that may miss those, as 0.1"),
        Option("baseline", "path", "PATH", "the snapshot to hold the report against"),
        Option("snapshot_update", "flag", "", "accept this run as the baseline"),
        Option("baseline_test", "value", "NAME", "tolerance (default), or paired for noisy models"),
        Option("tolerance", "pairs", "METRIC=V", "how far a metric may move from the baseline"),
        Option("strict", "flag", "", "also fail on a change for the better"),
        Option("ignore_changed", "flag", "", "go on without samples that were edited or removed"),
    ),
    "the paired test": (
        Option("gate", "list", "METRIC,...", "what can fail (default: the three that lead)"),
        Option("margin", "pairs", "METRIC=V", "gate a metric, accepting this drop (default: 0)"),
        Option("level", "value", "P", "the most false alarms accepted (default: 0.05)"),
    ),
    "running": (
        Option("label", "value", "NAME", "the run's name (default: its generator's or folder's)"),
        Option("out", "path", "DIR", "the run folder (default: glyphgate-runs/SUITE)"),
        Option("cache", "path", "DIR", "the observation cache (default: the user's cache folder)"),
        Option("n", "value", "N", "xdist workers, or auto (default: 0, one process)"),
        Option("device", "value", "NAME", "auto (default), cpu, cuda, cuda:N or mps"),
        Option("timeout", "value", "SECONDS", "the longest that a sample may take (default: 3600)"),
        Option("concurrency", "value", "N", "requests in flight in each worker (default: 4)"),
        Option("shard", "value", "I/N", "score one part of the suite, from 1/N to N/N"),
        Option("merge", "paths", "DIR", "take the scores from these shards; repeatable"),
        Option("stop_early", "flag", "", "fail as soon as a drop from the baseline is certain"),
    ),
}
OPTIONS = {option.name: option for group in GROUPS.values() for option in group}

# pytest has these two already, from xdist and syrupy.
PYTEST_OWN = ("n", "snapshot_update")


def declare(add: Callable[..., object], option: Option, prefix: str = "") -> None:
    """Declare an option through argparse's `add_argument` or pytest's `addoption`."""
    flag = "-n" if option.name == "n" else f"--{prefix}{option.name}".replace("_", "-")
    common = {"dest": prefix + option.name, "help": option.help, "default": None}
    if option.kind == "flag":
        add(flag, action="store_true", **common)
    else:
        action = "append" if option.kind in ("paths", "list", "pairs") else "store"
        add(flag, action=action, metavar=option.metavar, **common)


def given(namespace: object, prefix: str = "") -> dict[str, Any]:
    """The options that were on the command line."""
    values = {name: getattr(namespace, prefix + name, None) for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}
