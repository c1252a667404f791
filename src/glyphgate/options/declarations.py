"""Declares every option: its type, default and help, who accepts it, and when it has an effect.

To add an option, add one attribute to a class here. The option then has a flag in `glyphgate run`
and in pytest, a key in suite files and markers, and a field in the settings.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from glyphgate import limits
from glyphgate.options import types
from glyphgate.options.option import Command, Group, Option, Role, options_of
from glyphgate.options.types import CommaSeparated, Count, Rule

_PROMPTS: tuple[Command, ...] = ("prompts", "Evaluator")
_READERS: tuple[Command, ...] = ("calibrate", "doctor", "Evaluator")
_COMPARISONS: tuple[Command, ...] = ("compare", "merge", "Evaluator")


class SampleOptions(Group):
    """Which samples a run has, and where their outputs are."""

    format: Annotated[Literal[1], Option("N", "the suite file's format", flag_in=())] = 1
    samples: Annotated[
        types.Names,
        Option(
            "SOURCE",
            "manifests and benchmarks",
            commands=("Evaluator",),
            role="chooses samples",
            paths="samples",
            flag_in=(),
        ),
    ] = []
    outputs: Annotated[
        Path,
        Option(
            "DIR",
            "the media (default: the manifest's folder; with a generator, outputs/SUITE)",
            commands=("calibrate",),
            needs="opening media",
        ),
    ] = Path("outputs")
    dataset: Annotated[
        str | None,
        Option(
            "DIR",
            "a local copy of the benchmark's files",
            commands=_PROMPTS,
            needs="a benchmark",
            role="chooses samples",
            paths="path or name",
        ),
    ] = None
    columns: Annotated[
        dict[str, str],
        Option(
            "FIELD=HEADER",
            "read a field from a column of another name",
            commands=("Evaluator",),
            needs="a manifest",
            role="chooses samples",
        ),
    ] = {}
    limit: Annotated[
        Count | None, Option("N", "score a seeded subset of N prompts", commands=_PROMPTS)
    ] = None
    seeds: Annotated[
        Annotated[int, Rule(ge=1, le=100)] | None,
        Option("N", "outputs per prompt, named ID_0 to ID_<N-1>", commands=_PROMPTS),
    ] = None
    match: Annotated[
        Literal["name", "order"], Option("HOW", "pair samples with files by name or by order")
    ] = "name"
    grid: Annotated[
        types.Grid | None,
        Option("COLUMNS,ROWS", "each file is a grid of outputs, as 2,2", excludes=("generator",)),
    ] = None
    skip_unreadable: Annotated[
        bool,
        Option(
            "",
            "leave out samples in a script that the reader lacks",
            commands=("Evaluator",),
            needs="reading text",
        ),
    ] = False


class GeneratorOptions(Group):
    """How outputs are made."""

    generator: Annotated[
        str | None,
        Option(
            "SPEC",
            "how to make the outputs, such as diffusers:FOLDER",
            role="makes outputs",
            paths="generator",
        ),
    ] = None
    generator_options: Annotated[
        dict[str, Any],
        Option(
            "NAME=VALUE",
            "passed to the generator",
            needs="generating",
            role="makes outputs",
            paths="weights",
        ),
    ] = {}
    checkpoint: Annotated[
        types.Names,
        Option(
            "PATH|LABEL",
            "what identifies the model behind a generator",
            commands=("merge",),
            role="makes outputs",
            paths="checkpoint",
        ),
    ] = []
    size: Annotated[
        types.Size | None,
        Option(
            "WxH",
            "the size to generate (default: each sample's own)",
            commands=("prompts",),
            needs="generating",
            role="makes outputs",
        ),
    ] = None
    length: Annotated[
        Annotated[int, Rule(ge=1, le=limits.FRAMES)] | None,
        Option(
            "N",
            "frames to generate (default: 16 for video, else 1)",
            commands=("prompts",),
            needs="generating",
            role="makes outputs",
        ),
    ] = None
    reuse_existing: Annotated[
        bool, Option("", "score files that the generator did not make", needs="generating")
    ] = False
    resume: Annotated[
        bool,
        Option("", "keep the outputs of a run that ended without a verdict", needs="generating"),
    ] = False
    refused: Annotated[
        Literal["error", "zero"],
        Option("WHAT", "what a refused prompt counts as: error or zero", needs="generating"),
    ] = "error"


class ScoringOptions(Group):
    """What is measured, and how it is counted."""

    protocol: Annotated[
        str,
        Option(
            "NAME",
            "how to score (default: the benchmark's own)",
            role="chooses samples",
            commands=_PROMPTS,
        ),
    ] = "textatlas"
    protocol_options: Annotated[
        dict[str, Any], Option("NAME=VALUE", "the protocol's own settings")
    ] = {}
    official: Annotated[
        bool,
        Option("", "read and score as the benchmark's authors do", needs="matching the authors"),
    ] = False
    metrics: Annotated[
        list[Literal["text", "clip", "fid", "dino"]],
        CommaSeparated,
        Option("FAMILY,...", "the families to measure: text, clip, fid, dino"),
    ] = []
    readings: Annotated[
        Path | None,
        Option(
            "FILE",
            "text read elsewhere; needs no media and no OCR",
            commands=(),
            needs="scoring text",
            excludes=("generator",),
        ),
    ] = None
    word_similarity: Annotated[
        Any,
        Option(
            "N", "similarity at which words match (default: 80)", role="protocol option if known"
        ),
    ] = None
    frames: Annotated[
        Any,
        Option(
            "N",
            "frames to sample (default: 16), or first, middle or all",
            role="protocol option if known",
        ),
    ] = None
    follow: Annotated[
        bool,
        Option("", "let boxes and polygons follow moving text", role="protocol option if known"),
    ] = False
    fold: Annotated[
        list[str],
        CommaSeparated,
        Option("WHAT,...", "ignore case, spaces or punctuation in lines", role="protocol option"),
    ] = []
    positions: Annotated[
        Literal["use", "ignore"], Option("WHAT", "use or ignore the lines' positions")
    ] = "use"
    clip_text: Annotated[
        Literal["prompt", "target"],
        Option("WHICH", "embed the prompt or the target", needs="clip"),
    ] = "prompt"
    references: Annotated[
        Path | None,
        Option("DIR", "real media for FID, in place of each sample's own", needs="distances"),
    ] = None


class ReaderOptions(Group):
    """Which reader reads the text."""

    ocr: Annotated[
        str,
        Option(
            "NAME",
            "rapidocr, tesseract, transformers:MODEL, ...",
            commands=("Evaluator",),
            needs="reading text",
            paths="reader",
        ),
    ] = "rapidocr"
    ocr_options: Annotated[
        dict[str, Any],
        Option("NAME=VALUE", "the reader's own settings, as model=NAME", needs="reading text"),
    ] = {}
    ocr_language: Annotated[
        str | None, Option("CODE", "such as ru, for samples without a lang", needs="reading text")
    ] = None
    ocr_models: Annotated[
        Path | None, Option("DIR", "the engine's model folder", needs="reading text")
    ] = None
    ocr_python: Annotated[
        Path | None, Option("FILE", "the interpreter that has PaddleOCR", needs="reading text")
    ] = None
    profile: Annotated[
        Literal["default", "fast"],
        Option("NAME", "default, or fast for half precision", needs="reading text"),
    ] = "default"


class EmbedderOptions(Group):
    """Which networks embed frames and prompts."""

    clip_weights: Annotated[
        str | None,
        Option("NAME|PATH", "CLIP ViT-B/32 weights", needs="clip", paths="path or name"),
    ] = None
    clip_truncation: Annotated[
        Literal["keep-end", "paper"],
        Option("MODE", "how a long prompt is cut: keep-end or paper", needs="clip"),
    ] = "keep-end"
    fid_variant: Annotated[
        Literal["clean", "torchvision"], Option("NAME", "clean or torchvision", needs="fid")
    ] = "clean"
    fid_weights: Annotated[
        str | None, Option("NAME|PATH", "Inception weights", needs="fid", paths="path or name")
    ] = None
    dino_weights: Annotated[
        str | None, Option("NAME|PATH", "DINOv2 weights", needs="dino", paths="path or name")
    ] = None
    precision: Annotated[
        Literal["fp32", "tf32", "fp16"],
        Option("NAME", "the embeddings' precision: fp32, tf32 or fp16", needs="embedding"),
    ] = "fp32"


class GateOptions(Group):
    """The settings that turn a report into a verdict. Shards pass them on to the merge."""

    min: Annotated[
        types.Thresholds, Option("METRIC=V", "least value overall, or as SUBSET.METRIC=V")
    ] = {}
    max: Annotated[
        types.Thresholds, Option("METRIC=V", "greatest value overall, or as SUBSET.METRIC=V")
    ] = {}
    sample_min: Annotated[types.Thresholds, Option("METRIC=V", "least value for each sample")] = {}
    sample_max: Annotated[
        types.Thresholds, Option("METRIC=V", "greatest value for each sample")
    ] = {}
    allowance: Annotated[
        types.Allowance, Option("SHARE", "share of samples that may fail those thresholds, as 0.1")
    ] = 0.0
    baseline: Annotated[Path | None, Option("PATH", "the snapshot to compare the run with")] = None
    baseline_test: Annotated[
        Literal["tolerance", "paired"],
        Option(
            "NAME",
            "tolerance, or paired for noisy models (default: tolerance; in compare, paired)",
            commands=_COMPARISONS,
        ),
    ] = "tolerance"
    tolerance: Annotated[
        types.Distances,
        Option("METRIC=V", "how far a metric may move from the baseline", commands=_COMPARISONS),
    ] = {}
    strict: Annotated[bool, Option("", "also fail on a change for the better")] = False
    ignore_changed: Annotated[
        bool,
        Option("", "go on without samples that were edited or removed", commands=_COMPARISONS),
    ] = False
    gate: Annotated[
        list[str],
        CommaSeparated,
        Option(
            "METRIC,...",
            "what the paired test can fail (default: spelling, extra_text, verbatim, gibberish "
            "and the primary metric)",
            commands=_COMPARISONS,
        ),
    ] = []
    margin: Annotated[
        types.Distances,
        Option(
            "METRIC=V",
            "add a metric to the paired test, and accept a drop of this size",
            commands=_COMPARISONS,
        ),
    ] = {}
    level: Annotated[
        types.Level,
        Option(
            "P",
            "the paired test's greatest rate of false alarms",
            commands=_COMPARISONS,
            needs="a statistical test",
        ),
    ] = 0.05
    seed: Annotated[
        int,
        Option(
            "N",
            "seed of subsets, generation and intervals (default: 0)",
            commands=("compare", *_PROMPTS),
            role="makes outputs",
        ),
    ] = 0
    stop_early: Annotated[
        bool,
        Option(
            "",
            "fail as soon as a drop from the baseline is certain",
            commands=(),
            needs="comparing",
        ),
    ] = False


class MachineOptions(Group):
    """How the work uses the hardware. These options change no score and add no gate."""

    device: Annotated[
        types.Device, Option("NAME", "auto, cpu, cuda, cuda:N or mps", commands=_READERS)
    ] = "auto"
    runtime: Annotated[
        Literal["auto", "onnxruntime", "torch"],
        Option(
            "NAME",
            "onnxruntime, torch, or auto for torch if it sees a GPU",
            commands=_READERS,
            needs="reading text",
        ),
    ] = "auto"
    batch: Annotated[Count, Option("N", "frames embedded at once")] = 16
    concurrency: Annotated[
        int, Rule(ge=1, le=256), Option("N", "requests in flight in each worker")
    ] = 4
    timeout: Annotated[types.Seconds, Option("SECONDS", "the longest that a sample may take")] = (
        3600
    )
    cache: Annotated[
        Path | None,
        Option(
            "DIR",
            "where readings and embeddings are kept (default: the user's cache folder)",
            commands=("doctor", "cache", "Evaluator"),
        ),
    ] = None


class RunOptions(Group):
    """Where a run is written, and how it is divided."""

    label: Annotated[
        types.Label | None,
        Option(
            "NAME", "the run's name (default: its generator's or folder's)", commands=("merge",)
        ),
    ] = None
    out: Annotated[
        Path | None,
        Option("DIR", "the run folder (default: glyphgate-runs/SUITE)", role="places the run"),
    ] = None
    # pytest has the next two already, from syrupy and xdist.
    snapshot_update: Annotated[
        bool, Option("", "accept this run as the baseline", commands=("merge",), flag_in=("run",))
    ] = False
    n: Annotated[
        types.Workers,
        Option("N", "xdist workers, or auto (default: 0, one process)", flag_in=("run",)),
    ] = "0"
    shard: Annotated[
        types.Shard | None,
        Option(
            "I/N",
            "score one part of the suite, from 1/N to N/N",
            excludes=("snapshot_update", "stop_early", "merge"),
            role="places the run",
        ),
    ] = None
    merge: Annotated[
        list[Path],
        Option("DIR", "take the scores from these shards; repeatable", role="places the run"),
    ] = []


# The keys are the groups' titles in the help.
GROUPS = {
    "samples": options_of(SampleOptions),
    "generating": options_of(GeneratorOptions),
    "scoring": options_of(ScoringOptions, commands=("Evaluator",)),
    "reading": options_of(ReaderOptions, commands=_READERS),
    "embedding": options_of(EmbedderOptions, commands=("Evaluator",)),
    "gates": options_of(GateOptions, commands=("merge", "Evaluator")),
    "this machine": options_of(MachineOptions, commands=("Evaluator",)),
    "running": options_of(RunOptions),
}
OPTIONS = {option.name: option for group in GROUPS.values() for option in group}


def taken_by(command: Command) -> set[str]:
    """Return the names of the options that a command accepts."""
    return {name for name, option in OPTIONS.items() if command in (option.commands or ())}


def with_role(*roles: Role) -> list[str]:
    """Return the names of the options that have one of these roles."""
    return [name for name, option in OPTIONS.items() if option.role in roles]
