"""Score one sample: get its output, observe it, and count."""

import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from glyphgate.benchmarks.readings import load_readings
from glyphgate.benchmarks.sample import Sample
from glyphgate.errors import GlyphgateError, fatal
from glyphgate.files import content_digest, digest, tree, write
from glyphgate.generate.supplier import Supplier
from glyphgate.metrics.catalog import Counts, values
from glyphgate.metrics.features import cosines
from glyphgate.observe.cache import Observation
from glyphgate.observe.embedding import EmbeddingWatcher, Rows, rows_of
from glyphgate.observe.observer import Watcher, observe
from glyphgate.observe.preview import PreviewWatcher
from glyphgate.observe.text import TextWatcher
from glyphgate.outputs.locate import MEDIA_SUFFIXES
from glyphgate.scoring import text
from glyphgate.scoring.features import Features
from glyphgate.scoring.instruments import Instruments
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.suite.suite import Suite


def unscored(suite: Suite, sample: Sample, **fields: Any) -> Score:
    return Score(
        id=sample.id,
        number=suite.numbers[sample.id],
        subset=sample.subset,
        cluster=sample.cluster,
        text=sample.text,
        prompt=sample.prompt,
        **fields,
    )


class Scorer:
    def __init__(
        self, suite: Suite, plan: Plan, supplier: Supplier, instruments: Instruments, previews: Path
    ) -> None:
        self._suite, self._settings, self._plan = suite, suite.settings, plan
        self._supplier, self._instruments, self._previews = supplier, instruments, previews
        self._video = suite.settings.protocol == "text-animator"
        self._sampling = suite.settings.frames if self._video else None
        self._embedded = [family for family in plan.families if family != "text"]
        self._reads = "text" in plan.families

    def score(self, sample: Sample) -> tuple[Score, Features]:
        fields: dict[str, Any] = {"counts": {}}
        seen: dict[str, Observation] = {}
        if self._embedded or not self._settings.readings:
            seen = self._observe(sample, fields)
        if self._reads:
            frames = (
                seen["text"].facts["frames"] if "text" in seen else self._read_elsewhere(sample)
            )
            fields |= (text.animator if self._video else text.textatlas)(
                sample, frames, self._settings
            )
        features = {family: rows_of(seen[family]) for family in self._embedded}
        fields["counts"] |= self._similarities(sample, features, fields)

        features = {family: features[family] for family in self._plan.distances}
        if features and not self._settings.references:
            fields["reference"], real = self._own_reference(sample)
            features |= real
        return unscored(self._suite, sample, metrics=values(fields["counts"]), **fields), features

    def references(self) -> Features:
        """Features of the `references` folder. Shards divide it among themselves."""
        folder, (index, total) = self._settings.references, self._settings.shard or (1, 1)
        if not folder or not self._plan.distances:
            return {}
        found: Features = {}
        for file in reference_files(folder)[index - 1 :: total]:
            found |= self._reference(file)[1]
        return found

    def _observe(self, sample: Sample, fields: dict[str, Any]) -> dict[str, Observation]:
        instruments = self._instruments
        output = self._supplier.output(sample, self._plan.origin)
        watchers: dict[str, Watcher] = {"media": PreviewWatcher()}
        if self._reads and not self._settings.readings:
            lines = text.requested_lines(sample) if self._video else []
            placed = [line for line in lines if line.positioned]
            detect = not placed or len(placed) < len(lines)
            watchers["text"] = TextWatcher(
                instruments.reader, detect, placed, sample.size, self._settings.follow
            )
        for family in self._embedded:
            watchers[family] = EmbeddingWatcher(instruments.embedder(family))
        seen = observe(output.path, output.content, self._sampling, watchers, instruments.cache)

        preview = self._previews / f"{digest([output.content, self._sampling])}.jpg"
        if not preview.exists():
            write(preview, seen["media"].blob)
        fields["output"] = str(output.path)
        fields["model"] = output.record and output.record.model
        fields["media"] = {**seen["media"].facts, "preview": preview.name}
        fields["devices"] = {name: seen[name].facts["device"] for name in seen if name != "media"}
        return seen

    @cached_property
    def _readings(self) -> dict[str, list[str]]:
        assert self._settings.readings
        with fatal("--readings"):
            return load_readings(self._settings.readings)

    def _read_elsewhere(self, sample: Sample) -> text.Frames:
        if (lines := self._readings.get(sample.id)) is None:
            raise GlyphgateError(f"{self._settings.readings} holds no reading for it")
        if len(lines) > 1:
            lines = [line.strip() for line in lines if line.strip()]
        if self._video:
            lines = [part for line in lines for part in line.splitlines() if part.strip()]
        return [{"number": 0, "crops": [], "detections": [[line, None] for line in lines]}]

    def _similarities(
        self, sample: Sample, rows: dict[str, Rows], fields: dict[str, Any]
    ) -> Counts:
        counts: Counts = {}
        to_text = "prompt_sim" if self._video else "clip_score"
        if to_text in self._plan.metrics:
            counts[to_text] = (0, 0)
            if words := sample.prompt if self._settings.clip_text == "prompt" else sample.text:
                embedding = self._instruments.embedder("clip").text(words, self._instruments.cache)
                counts[to_text] = (float(cosines(rows["clip"], rows_of(embedding)).mean()), 1)
                fields["prompt_cut"] = embedding.facts["cut"]
        for name, family in (("frame_sim", "clip"), ("frame_sim_dino", "dino")):
            if name in self._plan.metrics and len(frames := rows[family]) > 1:
                counts[name] = (float(cosines(frames[:-1], frames[1:]).mean()), 1)
        return counts

    def _own_reference(self, sample: Sample) -> tuple[str, Features]:
        if isinstance(sample.reference, Path):
            return self._reference(sample.reference)
        assert sample.reference
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "reference")).write_bytes(sample.reference())
            return self._reference(path)

    def _reference(self, path: Path) -> tuple[str, Features]:
        if not path.exists():
            raise GlyphgateError(f"its reference {path} does not exist")
        instruments, content = self._instruments, content_digest(path)
        watchers = {f: EmbeddingWatcher(instruments.embedder(f)) for f in self._plan.distances}
        seen = observe(path, content, self._sampling, watchers, instruments.cache)
        return content, {f"{family}:{content}": rows_of(found) for family, found in seen.items()}


def reference_files(folder: Path) -> list[Path]:
    files = tree(folder) if folder.is_dir() else []
    if not (media := [file for file in files if file.suffix.lower() in MEDIA_SUFFIXES]):
        raise GlyphgateError(f"--references: {folder} is no folder of images or clips")
    return media
