"""The commands and their arguments. This module imports little, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from glyphgate.cli.streams import say
from glyphgate.options.declarations import GROUPS, OPTIONS
from glyphgate.options.flags import add_flag
from glyphgate.paths import user_path

_EXIT_CODES = "exit codes: 0 all gates hold; 1 a gate failed; 2 no verdict"
COMPARISON_FOLDER = Path("glyphgate-runs", "comparison")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        say(f"glyphgate {import_module('importlib.metadata').version('glyphgate')}", sys.stdout)
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="glyphgate",
        description="Gate how well an image or video model draws text.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        for option in OPTIONS.values():
            if name in (option.commands or ()):
                add_flag(subparser.add_argument, option)
        return subparser

    demo = command("demo", "pass a synthetic renderer, then catch a degraded copy of it")
    demo.add_argument(
        "--out", type=user_path, default="glyphgate-demo", metavar="DIR", help="the folder to write"
    )

    init = command("init", "write a suite file, samples and a test module to start from")
    init.add_argument("folder", type=user_path, nargs="?", default=".", metavar="DIR")

    run = command("run", "score a suite and apply its gates")
    run.usage = "glyphgate run SUITE... [options] [-- PYTEST_ARGS]"
    run.epilog = _EXIT_CODES
    about = "a suite file, a list of prompts, a folder of images or a benchmark"
    run.add_argument("suites", nargs="+", metavar="SUITE", help=about)
    run.add_argument("--dry-run", action="store_true", help="only show the samples and their files")
    for title, options in GROUPS.items():
        group = run.add_argument_group(title)
        for option in options:
            if "run" in option.flag_in:
                add_flag(group.add_argument, option)

    command("benchmarks", "list the benchmarks")
    prompts = command("prompts", "write a benchmark's requests as JSON Lines")
    prompts.add_argument("suite", metavar="NAME", help="a benchmark, or any suite")
    prompts.add_argument(
        "--out",
        dest="file",
        type=user_path,
        metavar="FILE",
        help="the file to write (default: print)",
    )

    compare = command("compare", "test whether runs are worse than the first")
    compare.add_argument(
        "old", type=user_path, metavar="OLD_RUN", help="a run folder, or a baseline"
    )
    compare.add_argument("new", type=user_path, nargs="+", metavar="NEW_RUN", help="run folders")
    compare.add_argument(
        "--out",
        type=user_path,
        default=COMPARISON_FOLDER,
        metavar="DIR",
        help=f"the folder to write (default: {COMPARISON_FOLDER})",
    )

    merge = command("merge", "join the shards of a run and apply its gates")
    merge.add_argument("merge", nargs="+", metavar="RUN", help="the shards' run folders")
    merge.add_argument("--out", required=True, metavar="DIR", help="the merged run's folder")

    calibrate = command("calibrate", "measure the OCR engines on known text")
    calibrate.add_argument(
        "manifest",
        nargs="?",
        help="media with the text that is really drawn; or with the text that was asked for, and "
        "its wrongly drawn words under `wrong`",
    )
    calibrate.add_argument(
        "--ocr",
        action="append",
        metavar="NAME",
        help="an engine to measure (default: all that work)",
    )
    calibrate.add_argument("--requested", metavar="MANIFEST", help="what the model was asked for")

    command("doctor", "say which engines, weights and devices work")

    cache = command("cache", "show the size of the cache, or prune it")
    cache.add_argument("action", nargs="?", choices=["size", "prune"], default="size")
    cache.add_argument("--days", type=float, help="prune what was not used for so many days")
    cache.add_argument("--keep-mb", type=float, metavar="MB", help="prune down to this size")
    return parser


def words_for_glyphgate(words: Sequence[str]) -> Sequence[str]:
    """Return the words before `--`. `run` and `merge` pass the words after it on to pytest."""
    if "--" in words and words[0] in ("run", "merge"):
        return words[: words.index("--")]
    return words


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. The result also has `words` and `pytest_args`."""
    ours = words_for_glyphgate(words)
    namespace = argparse.Namespace(words=list(words), pytest_args=list(words[len(ours) + 1 :]))
    return _parser().parse_args(ours, namespace)
