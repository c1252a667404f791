"""Give each sample its output: the one on disk if it is current, or else a new one."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from glyphgate.devices import choose_device
from glyphgate.errors import GlyphgateError, RunError, cause, fatal
from glyphgate.files import digest, locked
from glyphgate.generate.media import as_media
from glyphgate.generate.origin import Origin, origin_of
from glyphgate.generate.request import Generator, request_for
from glyphgate.generate.sources import Source
from glyphgate.generate.store import Record, Store, stem_of
from glyphgate.outputs.locate import OutputFolder
from glyphgate.outputs.output import Output, from_file
from glyphgate.sample import Sample
from glyphgate.suite.suite import Suite


class Supplied(NamedTuple):
    """An output, how the run came by it, and the record of the generator that made it."""

    output: Output
    obtained: Literal["made", "reused", "found"]
    record: Record | None = None


class Supplier:
    """Without a `source` it only finds outputs. `video` says that the protocol scores clips."""

    def __init__(self, suite: Suite, source: Source | None, video: bool) -> None:
        self._suite, self._settings, self.source = suite, suite.settings, source
        self._video = video
        self._folder = OutputFolder(suite.settings.outputs)
        self._store = Store(suite.settings.outputs)

    def origin(self) -> Origin | None:
        if not self.source:
            return None
        self._check_names()
        return origin_of(self.source, self._settings)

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
        if ours and path.samefile(ours[0]):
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
        request = request_for(sample, settings, self._video, choose_device(settings.device))
        asked = digest([origin.model, origin.epoch, {**asdict(request), "device": None}])
        ours = self._store.find(sample)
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
        if ours and ours[1].request == asked and (not files or files.unchanged(ours[1].sources)):
            return Supplied(from_file(ours[0], ours[1].content), "reused", ours[1])
        generate = self._generator
        try:
            media = as_media(generate(request))
        except RunError:
            raise
        except (Exception, SystemExit) as error:
            raise GlyphgateError(f"the generator failed: {cause(error)}") from error
        record = Record(
            id=sample.id,
            model=origin.model,
            label=origin.label,
            request=asked,
            epoch=origin.epoch,
            sources=files.loaded() if files else None,
        )
        path, record = self._store.put(sample, media, record, ours and ours[0])
        return Supplied(from_file(path, record.content), "made", record)

    @cached_property
    def _generator(self) -> Generator:
        assert self.source
        with fatal(f"cannot load the generator {self.source.label}"):
            if self.source.files:
                self.source.files.watch()
            return self.source.load()

    def _check_names(self) -> None:
        owners: dict[str, str] = {}
        for sample in self._suite.samples:
            # Folded, because some file systems take two cases for one name.
            first = owners.setdefault(Path(stem_of(sample)).as_posix().casefold(), sample.id)
            if first != sample.id:
                raise GlyphgateError(f"{first} and {sample.id} would be generated into one file")
