"""Lock a run folder while a run lasts, and replace its files only once the new ones are whole."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from glyphgate.errors import GlyphgateError
from glyphgate.files import BusyError, locked, short, write
from glyphgate.own_files import OwnFiles
from glyphgate.publish.contents import Lines, ShardExtras, previews_in, write_run
from glyphgate.publish.names import COMPARISON, JUNIT, LAST_ATTEMPT, PAGE, SUMMARY
from glyphgate.publish.withdrawal import bare_report, withdraw_views, withdrawn, write_report
from glyphgate.report.folder import FEATURES, PREVIEWS, REPORT, SAMPLES
from glyphgate.verdict.verdict import Verdict

# The report comes last, so that a folder with a verdict is whole.
_FILES = (SAMPLES, FEATURES, COMPARISON, PAGE, SUMMARY, JUNIT, REPORT)
_MARKS = {SUMMARY: b"## glyphgate ", COMPARISON: b'"glyphgate": "comparison"'}
_UNFINISHED = "the run has not finished"


class ClaimedFolder:
    """A run folder that no other run can write to until the `with` block ends.

    Any earlier verdict in the folder is withdrawn at once. `inputs` are the paths that the run
    reads, and so must not overwrite. `suite` names the suite that owns the folder from now on.
    """

    def __init__(self, out: Path, inputs: Iterable[Path] = (), suite: Collection[str] = ()) -> None:
        self.out = out
        self._files = _files_in(out)
        self._attempt = _files_in(out / LAST_ATTEMPT)
        _check_inputs_are_safe(out, inputs)
        with ExitStack() as stack:
            stack.enter_context(_lock(out))
            self._files.check_free(_FILES)
            self._attempt.check_free(_FILES)
            self._files.sweep()
            self._earlier = _report_in(self._files)
            report = withdrawn(self._earlier, "unfinished", _UNFINISHED, outdated=True)
            write_report(self._files, report)
            withdraw_views(self._files, _UNFINISHED)
            if suite:
                self._files.suite = list(suite)
            self._held = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def publish(
        self,
        verdict: Verdict,
        lines: Lines,
        for_merge: ShardExtras | None = None,
        began: bool = True,
    ) -> Path:
        """Write the run's files, and return the folder that they were written to.

        A run without a verdict goes to the subfolder `last-attempt`, if the earlier run got
        further. `began` says whether this run got as far as any output.
        """
        old_pictures = self._pictures()
        if verdict.result == "no verdict" and self._earlier_run_got_further(verdict):
            self._set_aside(verdict, lines, for_merge, began)
            written = self._attempt.folder
        else:
            self._replace(verdict, lines, for_merge)
            written = self.out
        for name in old_pictures - self._pictures():
            picture = self.out / name
            if not picture.parent.is_symlink():  # a link may lead to another run's pictures
                picture.unlink(missing_ok=True)
        for folder in (self._attempt.folder / PREVIEWS, self._attempt.folder):
            with suppress(OSError):  # it is absent, or not empty
                folder.rmdir()
        return written

    def _earlier_run_got_further(self, verdict: Verdict) -> bool:
        """Return whether the earlier run had a verdict, or else scored more samples."""
        earlier = self._earlier
        if "signature" not in earlier:  # the report describes no scores
            return False
        judged = earlier.get("withdrawn", earlier).get("verdict") != "no verdict"
        return bool(judged or earlier["samples"] > verdict.report.samples)

    def _replace(self, verdict: Verdict, lines: Lines, for_merge: ShardExtras | None) -> None:
        with self._files.draft() as draft:
            write_run(draft, verdict, lines, for_merge)
            # While the files change places, the old report must not describe the new scores.
            self._earlier = bare_report(verdict="unfinished")
            write_report(self._files, self._earlier)
            self._files.commit(draft, _FILES)
            for name in _FILES:
                if self._attempt.holds(name):
                    (self._attempt.folder / name).unlink()
            self._attempt.forget()

    def _set_aside(
        self, verdict: Verdict, lines: Lines, for_merge: ShardExtras | None, began: bool
    ) -> None:
        """Write the run to `last-attempt`, and leave the earlier run's scores where they are."""
        report = withdrawn(self._earlier, "no verdict", verdict.reason, outdated=began)
        write_report(self._files, report)
        withdraw_views(self._files, verdict.reason, attempt=True)
        verdict.notes.append(
            f"{short(self.out)} keeps the earlier run's scores. This run's are in {LAST_ATTEMPT}."
        )
        with self._attempt.draft() as draft:
            write_run(draft, verdict, lines, for_merge)
            for name in previews_in(draft / SAMPLES):
                picture = self.out / PREVIEWS / name
                if picture.is_file():
                    write(self._attempt.folder / PREVIEWS / name, picture.read_bytes())
            self._attempt.commit(draft, _FILES)
        for name in (SUMMARY, JUNIT):  # CI looks for these in one place, and should see the errors
            self._files.write(name, (self._attempt.folder / name).read_bytes())

    def _pictures(self) -> set[str]:
        """Return the pictures that the stored scores refer to, as paths relative to the folder."""
        attempt = previews_in(self._attempt.folder / SAMPLES)
        # The last attempt's pictures are also in the top folder, where it first wrote them.
        top = {f"{PREVIEWS}/{name}" for name in previews_in(self.out / SAMPLES) | attempt}
        return top | {f"{LAST_ATTEMPT}/{PREVIEWS}/{name}" for name in attempt}


def withdraw(out: Path | None, reason: str, spared: Collection[Path] = ()) -> None:
    """Remove a folder's verdict, so that it is not taken for that of a run which could not start.

    The files in `spared` are left alone, because the command was to read them. They are given as
    resolved paths.
    """
    with suppress(GlyphgateError, OSError):  # the folder is in use, or cannot be written to
        if not out or not _is_report(out / REPORT):
            return
        with _lock(out):
            files = _files_in(out)
            if files.holds(REPORT) and (out / REPORT).resolve() not in spared:
                report = withdrawn(_report_in(files), "no verdict", reason, outdated=False)
                write_report(files, report)
            withdraw_views(files, reason, spared)


def _lock(out: Path) -> ExitStack:
    stack = ExitStack()
    try:
        stack.enter_context(locked(out / ".lock", 0))
    except BusyError as error:
        raise GlyphgateError(f"another run is writing to {out}; choose another --out") from error
    return stack


def _check_inputs_are_safe(out: Path, inputs: Iterable[Path]) -> None:
    names = ("", PREVIEWS, *_FILES)
    ours = {(folder / name).resolve() for folder in (out, out / LAST_ATTEMPT) for name in names}
    for path in inputs:
        if path.resolve() in ours:
            raise GlyphgateError(f"the run would write over its input {path}; choose another --out")


def _files_in(out: Path) -> OwnFiles:
    def looks_ours(path: Path) -> bool:
        if not _is_report(out / REPORT):
            return False
        if path.name == FEATURES:
            return b'"merge":' in (out / REPORT).read_bytes()
        return has_our_mark(path)

    return OwnFiles(out, looks_ours)


def has_our_mark(path: Path) -> bool:
    """Return whether a file holds the text that glyphgate always writes in files of its name.

    For a name that has no such text, the answer is True.
    """
    mark = _MARKS.get(path.name)
    return mark is None or mark in path.read_bytes()


def _is_report(path: Path) -> bool:
    return path.is_file() and bool(re.search(rb'"glyphgate": "(?!baseline)', path.read_bytes()))


def _report_in(files: OwnFiles) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads((files.folder / REPORT).read_bytes()))
    return bare_report()
