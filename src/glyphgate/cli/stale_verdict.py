"""A command that cannot start must not leave the last run's verdict in its folder."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.options.declarations import OPTIONS
from glyphgate.paths import user_path
from glyphgate.publish.compare_runs import withdraw_comparison
from glyphgate.publish.folder import withdraw
from glyphgate.publish.withdrawal import named_files
from glyphgate.suite.layers import anchored
from glyphgate.suite.spec import SuiteSpec


def withdraw_runs(
    suites: Sequence[str], options: Mapping[str, object], reason: str, words: Iterable[object]
) -> None:
    """Withdraw the earlier verdicts in the run folders of these suites.

    Only the options that locate the folders are read, since any other may be the invalid one.
    Files that the command line `words` names are left alone.
    """
    home = Path.cwd()
    spared = named_files(words)
    for suite in suites:
        with suppress(GlyphgateError, OSError):
            spec = SuiteSpec.placing_only(suite and anchored(suite, home), home, options)
            folder = spec.likely_folder()
            withdraw(folder, reason, spared)
            if folder and len(suites) > 1:
                withdraw(folder / spec.name, reason, spared)


def withdraw_for(words: Sequence[str], comparison: Path, reason: str) -> None:
    """Withdraw the earlier verdicts where a command would have written, even if it is not valid.

    `comparison` is the default folder of `glyphgate compare`.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    flags = {option.flag(): option for option in OPTIONS.values() if "run" in option.flag_in}
    for flag, option in flags.items():
        if option.form != "switch":
            parser.add_argument(flag, nargs="?")
    options, (command, *rest) = parser.parse_known_args(words)
    if command == "compare":
        withdraw_comparison(user_path(options.out or comparison), reason, named_files(words))
    elif command == "merge" and options.out:
        withdraw_runs([""], {"out": options.out, "merge": rest}, reason, words)
    elif command == "run":
        # The suites end at the first unknown option, since the next word may be its value.
        without_switches = [word for word in rest if word not in flags]
        suites = list(takewhile(lambda word: not word.startswith("-"), without_switches))
        withdraw_runs(suites or [""], vars(options), reason, words)
