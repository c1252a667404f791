"""The `glyphgate` command: its arguments, and which module does the work."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from glyphgate.cli.streams import discard, open_closed_streams, say
from glyphgate.errors import GlyphgateError, cause
from glyphgate.paths import user_path
from glyphgate.suite.options import GROUPS, OPTIONS, declare

_EXITS = "exit codes: 0 all gates hold; 1 a gate failed; 2 no verdict"
_PAIRED = [option.name for option in GROUPS["the paired test"]]
_GATES = [*(option.name for option in GROUPS["gates"]), *_PAIRED]
_PROMPTS = ["dataset", "limit", "seed", "seeds", "size", "length"]
_COMPARISON = Path("glyphgate-runs", "comparison")
_ENGINE = [
    "ocr_options",
    "ocr_language",
    "ocr_models",
    "ocr_python",
    "profile",
    "runtime",
    "reading_method",
    "device",
]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        say(f"glyphgate {import_module('importlib.metadata').version('glyphgate')}", sys.stdout)
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="glyphgate",
        description="Gate how well an image or video model draws text.",
        epilog=_EXITS,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str, options: Iterable[str] = ()) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        for option in options:
            declare(added.add_argument, OPTIONS[option])
        return added

    demo = command("demo", "pass a synthetic renderer, then catch a degraded copy of it")
    demo.add_argument(
        "--out", type=user_path, default="glyphgate-demo", metavar="DIR", help="where to"
    )

    init = command("init", "write a suite file, samples and a test module to start from")
    init.add_argument("folder", type=user_path, nargs="?", default=".", metavar="DIR")

    run = command("run", "score a suite and apply its gates")
    run.usage, run.epilog = "glyphgate run SUITE... [options] [-- PYTEST_ARGS]", _EXITS
    about = "a suite file, a list of prompts, a folder of images or a benchmark"
    run.add_argument("suites", nargs="+", metavar="SUITE", help=about)
    run.add_argument("--dry-run", action="store_true", help="only show the samples and their files")
    for title, options in GROUPS.items():
        group = run.add_argument_group(title)
        for option in options:
            declare(group.add_argument, option)

    command("benchmarks", "list the benchmarks")
    prompts = command("prompts", "write a benchmark's requests as JSON Lines", _PROMPTS)
    prompts.add_argument("suite", metavar="NAME", help="a benchmark, or any suite")
    prompts.add_argument("--out", dest="file", type=user_path, metavar="FILE", help="or print them")

    compare = command("compare", "test whether runs are worse than the first", [*_PAIRED, "seed"])
    compare.add_argument(
        "old", type=user_path, metavar="OLD_RUN", help="a run folder, or a baseline"
    )
    compare.add_argument("new", type=user_path, nargs="+", metavar="NEW_RUN", help="run folders")
    for name in ("tolerance", "ignore_changed"):
        declare(compare.add_argument, OPTIONS[name])
    compare.add_argument(
        "--out", type=user_path, default=_COMPARISON, metavar="DIR", help=f"or {_COMPARISON}"
    )

    merge = command(
        "merge", "join the shards of a run and apply its gates", [*_GATES, "checkpoint", "label"]
    )
    merge.add_argument("merge", nargs="+", metavar="RUN", help="the shards' run folders")
    merge.add_argument("--out", required=True, metavar="DIR", help="the merged run's folder")

    calibrate = command("calibrate", "measure the OCR engines on known text", _ENGINE)
    calibrate.add_argument("manifest", nargs="?", help="media with the text that is really drawn")
    calibrate.add_argument("--ocr", action="append", metavar="NAME", help="or all that work")
    calibrate.add_argument("--requested", metavar="MANIFEST", help="what the model was asked for")
    declare(calibrate.add_argument, OPTIONS["outputs"])

    command("doctor", "say which engines, weights and devices work", [*_ENGINE, "cache"])

    cache = command("cache", "show the size of the cache, or prune it", ["cache"])
    cache.add_argument("action", nargs="?", choices=["size", "prune"], default="size")
    cache.add_argument("--days", type=float, help="prune what was not used for so many days")
    cache.add_argument("--keep-mb", type=float, metavar="MB", help="prune down to this size")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """The `glyphgate` command. Returns its exit code."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reads it as it is imported
    open_closed_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--") if "--" in words and words[0] in ("run", "merge") else len(words)
    try:
        args = _parser().parse_args(
            words[:split], argparse.Namespace(pytest_args=words[split + 1 :])
        )
    except SystemExit as stop:
        if stop.code:
            _withdraw(words[:split], "the command line is not valid")
        raise
    module = "run" if args.command == "merge" else args.command
    try:
        return int(import_module(f"glyphgate.cli.{module}").main(args))
    except BrokenPipeError:  # as under `glyphgate prompts | head`
        discard(sys.stdout)
        return 2
    except KeyboardInterrupt:
        fault = "interrupted"
    except (GlyphgateError, OSError) as error:
        fault = cause(error)
    except Exception:  # Python would exit with 1, which says that the model is worse
        sys.excepthook(*sys.exc_info())
        fault = "a fault in glyphgate itself"
    _withdraw(words[:split], fault)
    say(f"NO VERDICT: {fault}", sys.stderr)
    return 2


def _withdraw(words: Sequence[str], reason: str) -> None:
    if words and words[0] in ("run", "merge", "compare") and "--dry-run" not in words:
        import_module("glyphgate.cli.unstarted").withdraw_for(words, _COMPARISON, reason)
