"""The options that the command line, pytest and the suite file share.

pytest imports this in every project, so it uses the standard library only. `Settings` has a field
of the same name for each option, and does the validation.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple


class Option(NamedTuple):
    name: str
    kind: Literal["value", "path", "flag", "list", "pairs"]
    metavar: str
    help: str


GROUPS = {
    "samples": (
        Option("protocol", "value", "NAME", "how to score: textatlas or text-animator"),
        Option("outputs", "path", "DIR", "the generated media (default: the manifest's folder)"),
        Option("dataset", "value", "DIR", "a local copy or a mirror of TextAtlasEval"),
        Option("columns", "pairs", "FIELD=HEADER", "read a field from a column of another name"),
        Option("limit", "value", "N", "score a seeded subset of N samples"),
        Option("seed", "value", "N", "seed of subsets and of generation (default: 0)"),
    ),
    "measuring": (
        Option("metrics", "list", "FAMILY,...", "the families that must be measured"),
        Option("ocr", "value", "NAME", "the OCR engine (default: rapidocr)"),
        Option("readings", "path", "FILE", "text read elsewhere; needs no media and no OCR"),
        Option("word_similarity", "value", "N", "similarity at which words match (default: 80)"),
    ),
    "gates": (
        Option("min", "pairs", "METRIC=V", "least value overall, or as SUBSET.METRIC=V"),
        Option("max", "pairs", "METRIC=V", "greatest value overall, or as SUBSET.METRIC=V"),
        Option("sample_min", "pairs", "METRIC=V", "least value for each sample"),
        Option("sample_max", "pairs", "METRIC=V", "greatest value for each sample"),
        Option("allowance", "value", "SHARE", "share of samples that may miss those, as 0.1 or 10%%"),
        Option("baseline", "path", "PATH", "the snapshot to hold the report against"),
        Option("snapshot_update", "flag", "", "accept this run as the baseline"),
        Option("tolerance", "pairs", "METRIC=V", "how far a metric may move from the baseline"),
        Option("strict", "flag", "", "also fail on a change for the better"),
    ),
    "running": (
        Option("out", "path", "DIR", "the run folder (default: glyphgate-runs/SUITE)"),
        Option("cache", "path", "DIR", "the observation cache (default: the user's cache folder)"),
        Option("n", "value", "N", "xdist workers, or auto (default: 0, this process)"),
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
        action = "append" if option.kind in ("list", "pairs") else "store"
        add(flag, action=action, metavar=option.metavar, **common)


def given(namespace: object, prefix: str = "") -> dict[str, Any]:
    """The options that were on the command line."""
    values = {name: getattr(namespace, prefix + name, None) for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}
