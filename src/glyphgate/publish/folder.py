"""Hold a run folder while a run lasts, and replace its files only once the new ones are whole."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from glyphgate.errors import GlyphgateError
from glyphgate.files import BusyError, locked, short, write
from glyphgate.own_files import OwnFiles
from glyphgate.publish.contents import ForMerge, Lines, previews_in, write_run
from glyphgate.publish.names import COMPARISON, JUNIT, LAST_ATTEMPT, PAGE, SUMMARY
from glyphgate.publish.withdrawal import bare_report, withdraw_views, withdrawn, write_report
from glyphgate.report.folder import FEATURES, PREVIEWS, REPORT, SAMPLES
from glyphgate.verdict.verdict import Verdict

# The report comes last, so that a folder with a verdict is whole.
_FILES = (SAMPLES, FEATURES, COMPARISON, PAGE, SUMMARY, JUNIT, REPORT)
_MARKS = {SUMMARY: b"## glyphgate ", COMPARISON: b'"glyphgate": "comparison"'}
_UNFINISHED = "the run has not finished"


class ClaimedFolder:
    """No other run can write to it until it is closed. Its earlier verdict is withdrawn at once.

    `inputs` are the paths that the run reads. `suite` says whose folder it is from now on.
    """

    def __init__(self, out: Path, inputs: Iterable[Path] = (), suite: Collection[str] = ()) -> None:
        self.out, self._files, self._attempt = out, _files_in(out), _files_in(out / LAST_ATTEMPT)
        _check_not_read(out, inputs)
        with ExitStack() as stack:
            stack.enter_context(_lock(out))
            self._files.check_free(_FILES)
            self._attempt.check_free(_FILES)
            self._files.sweep()
            self._earlier = _report_in(self._files)
            write_report(self._files, withdrawn(self._earlier, "unfinished", _UNFINISHED, True))
            withdraw_views(self._files, _UNFINISHED)
            if suite:
                self._files.suite = list(suite)
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def publish(
        self, verdict: Verdict, lines: Lines, for_merge: ForMerge | None = None, began: bool = True
    ) -> Path:
        """Returns where the run was written. `began` says that it got as far as any output."""
        pictures = self._pictures()
        if verdict.result == "no verdict" and self._holds_more_than(verdict):
            self._set_aside(verdict, lines, for_merge, began)
            written = self._attempt.folder
        else:
            self._replace(verdict, lines, for_merge)
            written = self.out
        for picture in (self.out / name for name in pictures - self._pictures()):
            if not picture.parent.is_symlink():  # to another run's pictures, perhaps
                picture.unlink(missing_ok=True)
        for folder in (self._attempt.folder / PREVIEWS, self._attempt.folder):
            with suppress(OSError):  # it is absent, or not empty
                folder.rmdir()
        return written

    def _holds_more_than(self, verdict: Verdict) -> bool:
        """Whether the earlier run had a verdict, or else more scores."""
        if "signature" not in (earlier := self._earlier):
            return False
        judged = earlier.get("withdrawn", earlier).get("verdict") != "no verdict"
        return bool(judged or earlier["samples"] > verdict.report.samples)

    def _replace(self, verdict: Verdict, lines: Lines, for_merge: ForMerge | None) -> None:
        with self._files.draft() as draft:
            write_run(draft, verdict, lines, for_merge)
            # While the files change places, the old report must not describe the new scores.
            self._earlier = bare_report(verdict="unfinished")
            write_report(self._files, self._earlier)
            self._files.commit(draft, _FILES)
            for name in filter(self._attempt.holds, _FILES):
                (self._attempt.folder / name).unlink()
            self._attempt.forget()

    def _set_aside(
        self, verdict: Verdict, lines: Lines, for_merge: ForMerge | None, began: bool
    ) -> None:
        write_report(self._files, withdrawn(self._earlier, "no verdict", verdict.reason, began))
        withdraw_views(self._files, verdict.reason, attempt=True)
        verdict.notes.append(
            f"{short(self.out)} keeps the earlier run's scores. This run's are in {LAST_ATTEMPT}."
        )
        with self._attempt.draft() as draft:
            write_run(draft, verdict, lines, for_merge)
            for name in previews_in(draft / SAMPLES):
                if (picture := self.out / PREVIEWS / name).is_file():
                    write(self._attempt.folder / PREVIEWS / name, picture.read_bytes())
            self._attempt.commit(draft, _FILES)
        for name in (SUMMARY, JUNIT):  # CI looks for these in one place, and should see the errors
            self._files.write(name, (self._attempt.folder / name).read_bytes())

    def _pictures(self) -> set[str]:
        """Those that its scores refer to, by their paths in the folder."""
        tried = previews_in(self._attempt.folder / SAMPLES)  # a run first writes its own to the top
        top = {f"{PREVIEWS}/{name}" for name in previews_in(self.out / SAMPLES) | tried}
        return top | {f"{LAST_ATTEMPT}/{PREVIEWS}/{name}" for name in tried}


def withdraw(out: Path | None, reason: str, spared: Collection[Path] = ()) -> None:
    """A run that could not start must not leave an earlier verdict to be taken for its own.

    `spared` are files that the command was to read, as resolved paths.
    """
    with suppress(GlyphgateError, OSError):  # the folder is in use, or takes no writes
        if out and _is_report(out / REPORT):
            with _lock(out):
                files = _files_in(out)
                if files.holds(REPORT) and (out / REPORT).resolve() not in spared:
                    write_report(files, withdrawn(_report_in(files), "no verdict", reason, False))
                withdraw_views(files, reason, spared)


def _lock(out: Path) -> ExitStack:
    stack = ExitStack()
    try:
        stack.enter_context(locked(out / ".lock", 0))
    except BusyError as error:
        raise GlyphgateError(f"another run is writing to {out}; choose another --out") from error
    return stack


def _check_not_read(out: Path, inputs: Iterable[Path]) -> None:
    names = ("", PREVIEWS, *_FILES)
    ours = {(folder / name).resolve() for folder in (out, out / LAST_ATTEMPT) for name in names}
    if clash := [path for path in inputs if path.resolve() in ours]:
        raise GlyphgateError(f"the run would write over its input {clash[0]}; choose another --out")


def _files_in(out: Path) -> OwnFiles:
    def looks_ours(path: Path) -> bool:
        if not _is_report(out / REPORT):
            return False
        if path.name == FEATURES:
            return b'"merge":' in (out / REPORT).read_bytes()
        return has_our_mark(path)

    return OwnFiles(out, looks_ours)


def has_our_mark(path: Path) -> bool:
    """Whether a file has the mark that ours of that name have. Some have none to look for."""
    mark = _MARKS.get(path.name)
    return mark is None or mark in path.read_bytes()


def _is_report(path: Path) -> bool:
    return path.is_file() and bool(re.search(rb'"glyphgate": "(?!baseline)', path.read_bytes()))


def _report_in(files: OwnFiles) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads((files.folder / REPORT).read_bytes()))
    return bare_report()
