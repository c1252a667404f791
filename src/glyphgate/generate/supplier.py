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
from glyphgate.generate.belonging import check_made_for, check_replaceable
from glyphgate.generate.media import Made, as_media
from glyphgate.generate.origin import Origin, origin_of, with_epoch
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
    """Without a `source` it only finds outputs. `video` says that the protocol scores clips.

    `loaded` holds the generators of the process, which its suites share.
    """

    def __init__(
        self, suite: Suite, source: Source | None, video: bool, loaded: dict[str, Generator]
    ) -> None:
        self._suite, self._settings, self.source = suite, suite.settings, source
        self._video, self._loaded = video, loaded
        self.loading = False  # stays true if loading is broken off
        self._stores: dict[Path, Store] = {}  # of other folders than the suite's own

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
        """`session` stands for the suites that the command runs."""
        if not self.source:
            return None
        settings, samples = self._settings, self._suite.samples
        for size in {settings.size or sample.size for sample in samples}:
            check_size("the size to generate", *size or (1, 1))
        if (settings.length or 1) > 1 and not self._video:
            raise GlyphgateError(
                f"--length {settings.length} makes clips, but {settings.protocol} scores images"
            )
        if settings.references and self._root.resolve().is_relative_to(
            settings.references.resolve()
        ):
            raise GlyphgateError(
                f"the outputs would be written among the references, in {self._root}"
            )
        self._store.check_names(samples)
        origin = origin_of(self.source, settings)
        for sample in self._suite.part:
            foreign = self._store.suite_of(sample) not in (None, self._owner)
            if foreign and (old := self._store.find(sample)):
                new = self._record(sample, request_for(sample, settings, self._video), origin)
                check_replaceable(*old, new, self._root)
        if self.source.opaque and not settings.checkpoint:
            return with_epoch(origin, settings, self._root, self._owner, session)
        return origin

    def supply(self, sample: Sample, origin: Origin | None) -> Supplied:
        if origin:
            self._store.check_inside(sample)
            lock = self._store.record_path(sample).with_suffix(".lock")
            with locked(lock, self._settings.timeout):
                return self._generated(sample, origin)
        ours = self._store.find(sample) if self._store.in_use else None
        # A generator may have given the file another suffix than the manifest does.
        renamed = ours and not self._folder.candidates(sample)
        path = ours[0] if ours and renamed else self._folder.find(sample)
        if not ours and path.parent != self._root:  # the manifest may reach into such a folder
            store = self._stores.setdefault(path.parent, Store(path.parent))
            ours = (
                store.find(sample.model_copy(update={"output": path.name}))
                if store.in_use
                else None
            )
        if ours and path.samefile(ours[0]):
            check_made_for(sample, *ours)
            return Supplied(from_file(path, ours[1].content), "found", ours[1])
        return self._found(sample, path)

    def _found(self, sample: Sample, path: Path) -> Supplied:
        if self._is_reference(sample, path) and "outputs" not in self._suite.given:
            raise GlyphgateError(
                f"{path} is its real reference, not a model's output; set --outputs to the folder "
                "that the model wrote"
            )
        return Supplied(from_file(path), "found")

    def _is_reference(self, sample: Sample, path: Path) -> bool:
        own = sample.reference
        return isinstance(own, Path) and own.exists() and own.samefile(path)

    def _generated(self, sample: Sample, origin: Origin) -> Supplied:
        assert self.source
        settings, files = self._settings, self.source.files
        request = request_for(sample, settings, self._video)
        record, ours = self._record(sample, request, origin), self._store.find(sample)
        others = [
            path
            for path in self._folder.candidates(sample)
            if path.exists() and not (ours and path.samefile(ours[0]))
        ]
        if others and settings.reuse_existing:
            return self._found(sample, self._folder.find(sample))
        if others:
            raise GlyphgateError(
                f"{others[0]} was not made by this generator, so it is neither scored nor "
                "overwritten; choose another --outputs, or score it with --reuse-existing"
            )
        if ours:
            path, old = ours
            if old.request == record.request and (not files or files.unchanged(old.sources)):
                if not old.made_for:
                    self._store.note(sample, old.model_copy(update={"made_for": record.made_for}))
                return Supplied(from_file(path, old.content), "reused", old)
            check_replaceable(path, old, record, self._root)
        generate = self._generator
        device, remarks = choose_device(settings.device), list[str]()
        if files:  # it is a function, and so shares our torch
            device, remarks = generator_device(settings.device)
        try:
            with _no_clean_exit() if files else nullcontext():
                made = generate(replace(request, device=device))
            media = as_media(made.result if isinstance(made, Made) else made, request.frames)
        except (RunError, *INTERRUPTIONS):
            raise
        except RefusedError as error:
            return self._refused(request, error)
        except BaseException as error:  # such as sys.exit() and pytest.skip()
            raise GlyphgateError(f"the generator failed: {cause(error)}") from error
        record.sources = files.loaded() if files else None
        record.remarks = [*(made.remarks if isinstance(made, Made) else ()), *remarks]
        path, record = self._store.put(sample, media, record, ours)
        return Supplied(from_file(path, record.content), "made", record)

    def _record(self, sample: Sample, request: Request, origin: Origin) -> Record:
        """What is known of the sample's output before it is made."""
        assert self.source
        asked = {**asdict(request), "device": None}
        purpose = Purpose(
            suite=self._owner,
            prompt=request.prompt,
            text=sample.text,
            saw_text=self.source.sees_text,
            request=digest(asked),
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
        """The blank is not stored: a later run must not take it for the model's."""
        if self._settings.refused != "zero":
            raise RefusedError(
                f"{REFUSED}: {cause(error)}; --refused zero counts it as a blank image"
            ) from error
        return Supplied(from_value(np.full((*request.size[::-1], 3), 255, np.uint8)), "refused")

    @cached_property
    def _generator(self) -> Generator:
        assert self.source
        settings = self._settings
        in_process = _no_clean_exit() if self.source.files else nullcontext()
        with fatal(f"cannot load the generator {self.source.label}"), in_process:
            if self.source.files:
                self.source.files.watch()
            if not settings.generator:  # a fixture's
                return self.source.load()
            terms = {"generator", "generator_options", "checkpoint", "device", "timeout"}
            if (key := digest(settings.model_dump(include=terms))) not in self._loaded:
                self.loading = True
                self._loaded[key], self.loading = self.source.load(), False
            return self._loaded[key]


@contextmanager
def _no_clean_exit() -> Iterator[None]:
    """Under plain pytest, no parent would tell a model's `os._exit(0)` from a pass."""
    process, leave = os.getpid(), os._exit
    os._exit = lambda status: leave(2 if os.getpid() == process else status)
    try:
        yield
    finally:
        os._exit = leave
