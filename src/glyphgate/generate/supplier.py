"""Give each sample its output: the one on disk if it is current, or else a new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from glyphgate.devices import choose_device, generator_device
from glyphgate.errors import INTERRUPTIONS, GlyphgateError, RefusedError, RunError, cause, fatal
from glyphgate.files import digest, locked
from glyphgate.generate.media import Made, as_media
from glyphgate.generate.origin import Origin, origin_of, with_epoch
from glyphgate.generate.ownership import check_is_not_its_source, check_made_for, check_replaceable
from glyphgate.generate.request import Generator, Request, request_for
from glyphgate.generate.sources import Source
from glyphgate.generate.store import Purpose, Record, Store
from glyphgate.outputs.images import check_size
from glyphgate.outputs.locate import OutputFolder
from glyphgate.outputs.output import Output, from_file, from_value
from glyphgate.sample import Sample
from glyphgate.suite.suite import Suite

REFUSED = "the prompt was refused"


class Supplied(NamedTuple):
    """An output, how the run came by it, and the record of the generator that made it."""

    output: Output
    obtained: Literal["made", "reused", "found", "refused"]
    record: Record | None = None


class Supplier:
    """Finds or generates the outputs of one suite. Without a `source`, it only finds them.

    `video` says whether the protocol scores clips. `loaded` holds the generators that this
    process has loaded, so that its suites can share them.
    """

    def __init__(
        self, suite: Suite, source: Source | None, video: bool, loaded: dict[str, Generator]
    ) -> None:
        self.source = source
        self.loading = False  # True while the generator loads, and after that if loading failed
        self._suite = suite
        self._settings = suite.settings
        self._video = video
        self._loaded = loaded
        self._other_stores: dict[Path, Store] = {}  # for folders other than the suite's own

    @cached_property
    def _root(self) -> Path:
        with fatal("no outputs were scored"):
            return self._suite.outputs(generating=bool(self.source))

    @cached_property
    def _folder(self) -> OutputFolder:
        return OutputFolder(self._root)

    @cached_property
    def _store(self) -> Store:
        return Store(self._root)

    @cached_property
    def _owner(self) -> list[str]:
        return self._suite.maker.seen_from(self._root)

    def origin(self, session: str) -> Origin | None:
        """Check that the outputs can be generated, and identify the model.

        Returns None if there is no generator. `session` identifies the set of suites that the
        command runs.
        """
        if not self.source:
            return None
        settings = self._settings
        self._check_settings()
        self._store.check_names(self._suite.samples)
        origin = origin_of(self.source, settings)
        self._check_other_suites_are_safe(origin)
        if self.source.opaque and not settings.checkpoint:
            return with_epoch(origin, settings, self._root, self._owner, session)
        return origin

    def _check_settings(self) -> None:
        settings = self._settings
        for size in {settings.size or sample.size for sample in self._suite.samples}:
            if size:
                check_size("the size to generate", *size)
        if (settings.length or 1) > 1 and not self._video:
            raise GlyphgateError(
                f"--length {settings.length} makes clips, but {settings.protocol} scores images"
            )
        references = settings.references
        if references and self._root.resolve().is_relative_to(references.resolve()):
            raise GlyphgateError(
                f"the outputs would be written among the references, in {self._root}"
            )

    def _check_other_suites_are_safe(self, origin: Origin) -> None:
        """Refuse a run that would overwrite another suite's outputs."""
        for sample in self._suite.part:
            if self._store.suite_of(sample) in (None, self._owner):
                continue
            stored = self._store.find(sample)
            if stored:
                path, old = stored
                request = request_for(sample, self._settings, self._video)
                check_replaceable(path, old, self._new_record(sample, request, origin), self._root)

    def supply(self, sample: Sample, origin: Origin | None) -> Supplied:
        """Return a sample's output. Without an `origin`, it must be on disk already."""
        if not origin:
            return self._find(sample)
        self._store.check_inside(sample)
        lock = self._store.record_path(sample).with_suffix(".lock")
        with locked(lock, self._settings.timeout):
            return self._reuse_or_generate(sample, origin)

    def _find(self, sample: Sample) -> Supplied:
        """Find a sample's output on disk, with its record if an earlier run generated it."""
        stored = self._store.find(sample) if self._store.in_use else None
        if stored and not self._folder.candidates(sample):
            path = stored[0]  # the generator gave the file another suffix than the manifest does
        else:
            path = self._folder.find(sample)
        if not stored and path.parent != self._root:
            # The manifest may point into another folder of generated outputs.
            store = self._other_stores.setdefault(path.parent, Store(path.parent))
            if store.in_use:
                stored = store.find(sample.model_copy(update={"output": path.name}))
        if stored:
            stored_path, record = stored
            if path.samefile(stored_path):
                check_is_not_its_source(sample, path)
                check_made_for(sample, stored_path, record)
                return Supplied(from_file(path, record.content), "found", record)
        return self._without_record(sample, path)

    def _without_record(self, sample: Sample, path: Path) -> Supplied:
        """Supply a file that glyphgate did not generate."""
        check_is_not_its_source(sample, path)
        if _is_reference(sample, path) and "outputs" not in self._suite.given:
            raise GlyphgateError(
                f"{path} is its real reference, not a model's output; set --outputs to the folder "
                "that the model wrote"
            )
        return Supplied(from_file(path), "found")

    def _reuse_or_generate(self, sample: Sample, origin: Origin) -> Supplied:
        assert self.source
        files = self.source.files
        request = request_for(sample, self._settings, self._video)
        record = self._new_record(sample, request, origin)
        stored = self._store.find(sample)
        user_files = [
            path
            for path in self._folder.candidates(sample)
            if path.exists() and not (stored and path.samefile(stored[0]))
        ]
        if user_files and self._settings.reuse_existing:
            return self._without_record(sample, self._folder.find(sample))
        if user_files:
            raise GlyphgateError(
                f"{user_files[0]} was not made by this generator, so it is neither scored nor "
                "overwritten; choose another --outputs, or score it with --reuse-existing"
            )
        if stored:
            path, old = stored
            check_is_not_its_source(sample, path)
            if old.request == record.request and (not files or files.unchanged(old.sources)):
                if not old.made_for:
                    completed = old.model_copy(update={"made_for": record.made_for})
                    self._store.write_record(sample, completed)
                return Supplied(from_file(path, old.content), "reused", old)
            check_replaceable(path, old, record, self._root)
        return self._generate(sample, request, record, stored)

    def _generate(
        self, sample: Sample, request: Request, record: Record, earlier: tuple[Path, Record] | None
    ) -> Supplied:
        """Run the generator, and store its output in place of the `earlier` one."""
        assert self.source
        files = self.source.files
        generate = self._generator
        device = choose_device(self._settings.device)
        device_remarks: list[str] = []
        if files:  # the generator is a function in this process, and so uses our torch
            device, device_remarks = generator_device(self._settings.device)
        try:
            with _no_clean_exit() if files else nullcontext():
                result = generate(replace(request, device=device))
            made = result if isinstance(result, Made) else Made(result, [])
            media = as_media(made.result, request.frames)
        except (RunError, *INTERRUPTIONS):
            raise
        except RefusedError as error:
            return self._refused(request, error)
        except BaseException as error:  # such as sys.exit() and pytest.skip()
            raise GlyphgateError(f"the generator failed: {cause(error)}") from error
        record.sources = files.loaded() if files else None
        record.remarks = [*made.remarks, *device_remarks]
        path, record = self._store.put(sample, media, record, earlier)
        return Supplied(from_file(path, record.content), "made", record)

    def _new_record(self, sample: Sample, request: Request, origin: Origin) -> Record:
        """Start a record, with what is known of the output before it is made."""
        assert self.source
        asked = {**asdict(request), "device": None}
        for name in ("source", "old", "new"):  # the source counts by its content, and not its path
            del asked[name]
        if sample.source:
            asked["source"] = sample.source_identity
        purpose = Purpose(
            suite=self._owner,
            prompt=request.prompt,
            text=sample.text,
            saw_text=self.source.sees_text,
            request=digest(asked),
            source=sample.source_identity,
        )
        return Record(
            id=sample.id,
            model=origin.model,
            label=origin.label,
            request=digest([origin.model, origin.epoch, asked]),
            epoch=origin.epoch,
            made_for=purpose,
        )

    def _refused(self, request: Request, error: RefusedError) -> Supplied:
        """Supply a blank image for a refused prompt, if `--refused zero` allows that.

        The blank is not stored, because a later run must not take it for the model's output.
        """
        if self._settings.refused != "zero":
            raise RefusedError(
                f"{REFUSED}: {cause(error)}; --refused zero counts it as a blank image"
            ) from error
        width, height = request.size
        return Supplied(from_value(np.full((height, width, 3), 255, np.uint8)), "refused")

    @cached_property
    def _generator(self) -> Generator:
        assert self.source
        settings = self._settings
        exit_guard = _no_clean_exit() if self.source.files else nullcontext()
        with fatal(f"cannot load the generator {self.source.label}"), exit_guard:
            if self.source.files:
                self.source.files.watch()
            if not settings.generator:  # the generator comes from a fixture
                return self.source.load()
            names = {"generator", "generator_options", "checkpoint", "device", "timeout"}
            has_sources = bool(self._suite.samples[0].source)
            key = digest([settings.model_dump(include=names), has_sources])
            if key not in self._loaded:
                self.loading = True
                self._loaded[key] = self.source.load()
                self.loading = False
            return self._loaded[key]


def _is_reference(sample: Sample, path: Path) -> bool:
    reference = sample.reference
    return isinstance(reference, Path) and reference.exists() and reference.samefile(path)


@contextmanager
def _no_clean_exit() -> Iterator[None]:
    """Make `os._exit` end this process with code 2. Forked children keep their own codes.

    Under plain pytest, a model that called `os._exit(0)` would otherwise look like a passing run.
    """
    pid = os.getpid()
    real_exit = os._exit
    os._exit = lambda status: real_exit(2 if os.getpid() == pid else status)
    try:
        yield
    finally:
        os._exit = real_exit
