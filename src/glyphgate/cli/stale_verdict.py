"""A command that cannot start must not leave the last run's verdict in its folder."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.options.declarations import OPTIONS
from glyphgate.paths import user_path
from glyphgate.publish.compared import withdraw_comparison
from glyphgate.publish.folder import withdraw
from glyphgate.publish.withdrawal import named_files
from glyphgate.suite.layers import anchored
from glyphgate.suite.spec import SuiteSpec


def withdraw_runs(
    suites: Sequence[str], options: Mapping[str, object], reason: str, words: Iterable[object]
) -> None:
    """Only the options that place the folder are read: any other may be the one at fault."""
    home, spared = Path.cwd(), named_files(words)
    for suite in suites:
        with suppress(GlyphgateError, OSError):
            spec = SuiteSpec.placing_only(suite and anchored(suite, home), home, options)
            withdraw(folder := spec.likely_folder(), reason, spared)
            if folder and suites[1:]:
                withdraw(folder / spec.name, reason, spared)


def withdraw_for(words: Sequence[str], comparison: Path, reason: str) -> None:
    """For a command line that may not parse. `comparison` is the default folder of `compare`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags = {option.flag(): option for option in OPTIONS.values() if "run" in option.flag_in}
    for flag in (flag for flag, option in flags.items() if option.form != "switch"):
        parser.add_argument(flag, nargs="?")
    options, (command, *rest) = parser.parse_known_args(words)
    if command == "compare":
        withdraw_comparison(user_path(options.out or comparison), reason, named_files(words))
    elif command == "merge" and options.out:
        withdraw_runs([""], {"out": options.out, "merge": rest}, reason, words)
    elif command == "run":
        # What follows an unknown option may be its value.
        known = (word for word in rest if word not in flags)
        suites = list(takewhile(lambda word: not word.startswith("-"), known))
        withdraw_runs(suites or [""], vars(options), reason, words)
