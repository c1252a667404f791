"""Give each sample its output: the one on disk if it is current, or else a new one."""

import uuid
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from glyphgate.benchmarks.sample import Sample
from glyphgate.devices import choose_device
from glyphgate.errors import GlyphgateError, RunError, cause, fatal
from glyphgate.files import content_digest, digest, locked, write
from glyphgate.generate.request import Generator, request_for
from glyphgate.generate.results import as_media
from glyphgate.generate.sources import Source, file_digests
from glyphgate.generate.store import RECORDS, Record, Store, stem_of
from glyphgate.outputs.locate import OutputFolder
from glyphgate.suite.suite import Suite


class Origin(BaseModel):
    """The model under test. It is worked out once for a run."""

    label: str
    model: str
    # If the model cannot be identified, outputs are good for one run, and for its restarts after
    # a kill. The file at `ticket` holds that run's `epoch`, and is removed when the run ends.
    epoch: str = ""
    ticket: Path | None = None
    resumed: bool = False


class Output(NamedTuple):
    path: Path
    content: str
    record: Record | None = None


class Supplier:
    def __init__(self, suite: Suite, source: Source | None) -> None:
        self._suite, self._settings, self._source = suite, suite.settings, source
        self._folder = OutputFolder(suite.settings.outputs)
        self._store = Store(suite.settings.outputs)

    def origin(self) -> Origin | None:
        if not (source := self._source):
            return None
        settings = self._settings
        self._check_names()
        declared = [
            content_digest(Path(name)) if Path(name).exists() else name
            for name in settings.checkpoint
        ]
        options = [settings.generator_options, file_digests(settings.generator_options.values())]
        with fatal(f"cannot find the generator {source.label}"):
            model = digest([source.fingerprint(), declared, options])[:16]
        if declared or not source.opaque:
            return Origin(label=source.label, model=model)
        ticket = settings.outputs / RECORDS / f"unfinished-{digest([model, settings.shard])}"
        if not (resumed := ticket.exists()):
            write(ticket, uuid.uuid4().hex)
        epoch = content_digest(ticket)
        return Origin(label=source.label, model=model, epoch=epoch, ticket=ticket, resumed=resumed)

    def output(self, sample: Sample, origin: Origin | None) -> Output:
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
            return Output(path, ours[1].content, ours[1])
        return Output(path, content_digest(path))

    def _generated(self, sample: Sample, origin: Origin) -> Output:
        request = request_for(sample, self._settings, choose_device(self._settings.device))
        asked = digest([origin.model, origin.epoch, {**asdict(request), "device": None}])
        ours = self._store.find(sample)
        others = [
            path
            for path in self._folder.candidates(sample)
            if path.exists() and not (ours and path.samefile(ours[0]))
        ]
        if others and self._settings.reuse_existing:
            path = self._folder.find(sample)
            return Output(path, content_digest(path))
        if others:
            raise GlyphgateError(
                f"{others[0]} was not made by this generator, so it is neither scored nor "
                "overwritten; choose another --outputs, or score it with --reuse-existing"
            )
        if not ours or ours[1].request != asked:
            generate = self._generator
            if ours:
                ours[0].unlink()
            try:
                media = as_media(generate(request))
            except RunError:
                raise
            except (Exception, SystemExit) as error:
                raise GlyphgateError(f"the generator failed: {cause(error)}") from error
            ours = self._store.put(
                sample, media, model=origin.model, label=origin.label, request=asked
            )
        return Output(ours[0], ours[1].content, ours[1])

    @cached_property
    def _generator(self) -> Generator:
        assert self._source
        with fatal(f"cannot load the generator {self._source.label}"):
            return self._source.load()

    def _check_names(self) -> None:
        owners: dict[str, str] = {}
        for sample in self._suite.samples:
            # Folded, because some file systems take two cases for one name.
            first = owners.setdefault(Path(stem_of(sample)).as_posix().casefold(), sample.id)
            if first != sample.id:
                raise GlyphgateError(f"{first} and {sample.id} would be generated into one file")
