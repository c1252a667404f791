"""`Reward` gives a trainer one number for each picture or clip."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from copy import deepcopy
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, ValidationError

from glyphgate.errors import GlyphgateError, RunError, describe_invalid
from glyphgate.evaluator.inputs import columns
from glyphgate.evaluator.model_holder import ModelHolder
from glyphgate.evaluator.pictures import naming
from glyphgate.metrics import word_lists
from glyphgate.options.declarations import GROUPS, taken_by
from glyphgate.options.types import Sampling
from glyphgate.outputs.images import RangeError
from glyphgate.prompts.errors import NoTargetError
from glyphgate.read.prompted import PromptedReader
from glyphgate.reward.frames import mean_parts
from glyphgate.reward.inputs import TolerantPictures, check_can_be_judged, sample_of
from glyphgate.reward.jobs import Job, in_batches, judge_scenes, read_jobs
from glyphgate.reward.parts import TextParts
from glyphgate.sample import Sample
from glyphgate.scoring.signature import Signature
from glyphgate.scoring.timed import STILL_PICTURE
from glyphgate.suite.spec import SuiteSpec

Parts = dict[str, float]

_SETTINGS = ("reading", "embedding", "this machine")  # the groups of options that it takes


class _Options(BaseModel):
    prompt_weight: Annotated[float, Field(ge=0, le=1)]
    neutral: Annotated[float, Field(ge=0, le=1)]
    frames: Sampling


class Reward(ModelHolder):
    """A graded reward for drawing text, from 0 to 1. It may be called from any thread.

    `prompt_weight` is the share of the reward that depends on the scene's likeness to the prompt.
    `neutral` is what every picture of a prompt earns if that prompt cannot be judged. `frames` says
    which frames of a clip are read. Other keywords choose the reader and the device, as they do in
    a suite file.
    """

    version: ClassVar[str] = "2"  # raise it when the same picture could earn another reward

    def __init__(
        self,
        *,
        prompt_weight: float = 0,
        neutral: float = 0.5,
        frames: Sampling = 16,
        **settings: Any,
    ) -> None:
        own = {"prompt_weight": prompt_weight, "neutral": neutral, "frames": frames}
        try:
            self._options = _Options.model_validate(own)
        except ValidationError as error:
            raise GlyphgateError(f"Reward: {describe_invalid(error)}") from error
        spec = SuiteSpec.here(None, settings, "Reward")
        usable = {option.name for group in _SETTINGS for option in GROUPS[group]}
        unused = sorted(spec.typed.keys() - (usable & taken_by("Evaluator")))
        if unused:
            raise GlyphgateError(f"Reward: {unused[0]} is a setting of runs, and has no use here")
        super().__init__(spec.settings_without_samples(), own | settings)
        if isinstance(self._models.ocr.reader, PromptedReader):
            raise GlyphgateError(
                "Reward: its reader must say where each line is, as OCR engines do"
            )
        self._load(["text", "clip"] if self._options.prompt_weight else ["text"])
        self._counts = {"pictures": 0, "unjudged": 0, "broken": 0}
        self._signature: Signature = {
            "reward": self.version,
            **self._options.model_dump(mode="json"),
            "text": dict(self._models.ocr.signature),
            "word_list": word_lists.signature(),
        }
        if self._options.prompt_weight:
            clip = self._models.embedder("clip").model.signature
            self._signature["clip"] = {**clip, "truncation": self._settings.clip_truncation}

    @property
    def signature(self) -> Signature:
        """All that the rewards depend on, as plain JSON values. Record it with a training run."""
        return deepcopy(self._signature)

    @property
    def counts(self) -> dict[str, int]:
        """How many `pictures` it has been given, and how many were `unjudged` and `broken`."""
        return dict(self._counts)

    def __call__(
        self,
        images: Any,
        prompts: Iterable[str | Sample | None] | None = None,
        targets: Any = None,
        layout: str | None = None,
    ) -> list[float]:
        """Return the reward of each picture or clip.

        `images` and `layout` are as in `Evaluator.score`, and `targets` are like its `texts`. Where
        there is no target, it is found in the prompt.
        """
        return [parts["reward"] for parts in self.parts(images, prompts, targets, layout)]

    def parts(
        self,
        images: Any,
        prompts: Iterable[str | Sample | None] | None = None,
        targets: Any = None,
        layout: str | None = None,
    ) -> list[Parts]:
        """Return each `reward` with its parts, for logging. All of them have the same keys."""
        self._restart_if_forked()
        if prompts is None and targets is None:
            raise GlyphgateError("a reward needs prompts or targets, one for each image")
        if _is_empty(images):
            return []
        pictures = TolerantPictures(layout, clips=False)
        given = columns(images, None, pictures, prompts=prompts, targets=targets)
        unjudged: dict[int, GlyphgateError] = {}
        broken: dict[int, GlyphgateError] = {}
        results = self._judge_all(self._jobs(given, pictures, unjudged, broken))
        total = len(given["images"])
        if total > 1 and sum(isinstance(why, RangeError) for why in broken.values()) == total:
            raise GlyphgateError(f"every picture of the batch is out of range: {broken[0]}")
        neutral = self._options.neutral
        results |= {index: _parts(neutral, TextParts(neutral), unjudged=1) for index in unjudged}
        results |= {index: _parts(0, TextParts(0), broken=1) for index in broken}
        self._count("unjudged", unjudged, f"cannot be judged, and earns {neutral:g}")
        self._count("broken", broken, "is broken, and earns 0")
        with self._lock:
            self._counts["pictures"] += total
        return [results[index] for index in range(total)]

    def _jobs(
        self,
        given: dict[str, list[Any]],
        pictures: TolerantPictures,
        unjudged: dict[int, GlyphgateError],
        broken: dict[int, GlyphgateError],
    ) -> Iterator[Job]:
        """Yield a job for each sound sample. Note why any other is `unjudged` or `broken`."""
        for index, image in enumerate(given["images"]):
            prompt, target = (
                given[n][index] if n in given else None for n in ("prompts", "targets")
            )
            try:
                sample = sample_of(index, prompt, target)
                with self._lock:
                    check_can_be_judged(sample, self._models)
                if self._options.prompt_weight and not sample.prompt:
                    raise NoTargetError("it has no prompt, which prompt_weight needs")
            except NoTargetError as error:
                unjudged[index] = error
                continue
            with naming(index):
                output = pictures.output(image)
            try:
                job = Job.decode(index, sample, output, self._options.frames)
            except RunError:
                raise
            except GlyphgateError as error:
                broken[index] = error
                continue
            if sample.is_timed and len(job.clip.times) == 1:
                unjudged[index] = GlyphgateError(STILL_PICTURE)
            else:
                yield job

    def _judge_all(self, jobs: Iterable[Job]) -> dict[int, Parts]:
        """Judge one batch in another thread while the next is read, which leaves cores idle."""
        judged: dict[int, Future[Parts]] = {}
        with ThreadPoolExecutor(1) as judge:
            for batch in in_batches(jobs, self._settings.batch):
                with self._lock:
                    read_jobs(batch, self._models)
                    if self._options.prompt_weight:
                        judge_scenes(batch, self._models)
                wait(judged.values())  # so that no more than two batches are held
                judged |= {job.index: judge.submit(self._judge, job) for job in batch}
        return {index: parts.result() for index, parts in judged.items()}

    def _judge(self, job: Job) -> Parts:
        with naming(job.index):
            text, parts = mean_parts(job)
        scene = 1 - self._options.prompt_weight * (1 - job.scene)
        return _parts(text * scene, parts, scene)

    def _count(self, kind: str, errors: dict[int, GlyphgateError], what: str) -> None:
        with self._lock:
            is_first = not self._counts[kind]
            self._counts[kind] += len(errors)
        if errors and is_first:
            index = min(errors)
            warnings.warn(
                f"glyphgate.Reward: sample {index} {what}: {errors[index]}. Further ones are only "
                f"counted, in counts[{kind!r}]",
                RuntimeWarning,
                stacklevel=2,
            )


def _parts(
    reward: float, text: TextParts, scene: float = 1, unjudged: int = 0, broken: int = 0
) -> Parts:
    parts = {"reward": reward, **text._asdict(), "scene": scene}
    return {k: float(v) for k, v in (parts | {"unjudged": unjudged, "broken": broken}).items()}


def _is_empty(images: Any) -> bool:
    shape = [len(images)] if isinstance(images, list | tuple) else getattr(images, "shape", ())
    return tuple(shape[:1]) == (0,)
