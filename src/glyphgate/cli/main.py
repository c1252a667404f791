"""The `glyphgate` command: it finds the module that does the work, and reports errors."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from glyphgate.cli.arguments import COMPARISON_FOLDER, parse, words_for_glyphgate
from glyphgate.cli.streams import discard, open_closed_streams, say
from glyphgate.errors import GlyphgateError, cause


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `glyphgate` command, and return its exit code."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # onnxruntime reads this on import
    open_closed_streams()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = parse(words)
    except SystemExit as stop:
        if stop.code:
            _withdraw_stale_verdict(words_for_glyphgate(words), "the command line is not valid")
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
    _withdraw_stale_verdict(words_for_glyphgate(words), fault)
    say(f"NO VERDICT: {fault}", sys.stderr)
    return 2


def _withdraw_stale_verdict(words: Sequence[str], reason: str) -> None:
    if words and words[0] in ("run", "merge", "compare") and "--dry-run" not in words:
        import_module("glyphgate.cli.stale_verdict").withdraw_for(words, COMPARISON_FOLDER, reason)
