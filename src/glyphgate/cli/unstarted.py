"""A command that cannot start must not leave the last run's verdict in its folder."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from glyphgate.errors import GlyphgateError
from glyphgate.publish.compared import withdraw_comparison
from glyphgate.publish.folder import withdraw
from glyphgate.suite.layers import anchored, layer
from glyphgate.suite.suite import SuiteSpec


def withdraw_run(suite: str, options: Mapping[str, object], reason: str) -> None:
    """Only the options that place the folder are read: any other may be the one at fault."""
    home = Path.cwd()
    placing = {name: options[name] for name in ("out", "shard", "merge") if options.get(name)}
    with suppress(GlyphgateError):
        spec = SuiteSpec.of(suite and anchored(suite, home), [layer(placing, home, "")], home)
        withdraw(spec.likely_folder(), reason)


def withdraw_for(words: Sequence[str], comparison: Path, reason: str) -> None:
    """For a command line that may not parse. `comparison` is the default folder of `compare`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--out", "--shard"):
        parser.add_argument(flag, nargs="?")
    options, (command, *rest) = parser.parse_known_args(words)
    if command == "compare":
        withdraw_comparison(Path(options.out or comparison), reason)
    elif command == "merge" and options.out:
        withdraw_run("", {"out": options.out, "merge": rest}, reason)
    elif command == "run":
        withdraw_run(next(iter(rest), ""), vars(options), reason)
