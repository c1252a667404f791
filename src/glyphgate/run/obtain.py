"""Step 2: get what a sample is scored on, by generating it, finding its file or its reading."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property, partial

from glyphgate.background import started
from glyphgate.benchmarks.readings import Readings, load_readings
from glyphgate.errors import GlyphgateError, fatal
from glyphgate.generate.request import Generator
from glyphgate.generate.sources import Source, from_callable, from_spec
from glyphgate.generate.supplier import Supplied, Supplier
from glyphgate.observe.observed import Observed
from glyphgate.run.plan import RunPlan
from glyphgate.sample import Sample
from glyphgate.suite.settings import Settings


def generator_of(settings: Settings, fixture: Generator | None) -> Source | None:
    """The run's generator, if it has one. The setting wins over a pytest fixture."""
    if settings.generator:
        with fatal("--generator"):
            return from_spec(settings.generator, settings)
    if fixture and not settings.readings:
        return from_callable(fixture)
    return None


class Obtainer:
    """Gets the outputs and the given readings of one run."""

    def __init__(self, settings: Settings, plan: RunPlan, supplier: Supplier) -> None:
        self._settings, self._plan, self._supplier = settings, plan, supplier
        self._requested: dict[str, Future[Supplied]] = {}

    @property
    def loading_generator(self) -> bool:
        return bool(self._plan.origin) and self._supplier.loading

    def request(self, samples: Sequence[Sample]) -> None:
        """If a server generates, send it these samples now, so that it works on them together."""
        source = self._supplier.source
        if source and source.remote and len(samples) > 1:
            supply = partial(self._supplier.supply, origin=self._plan.origin)
            self._requested = {one.id: started(partial(supply, one)) for one in samples}

    def output(self, sample: Sample) -> Supplied | None:
        """Returns None if the run opens no media, because its text was read elsewhere."""
        if self._settings.readings and not self._plan.embedded:
            return None
        if sample.id in self._requested:
            return self._requested.pop(sample.id).result()
        return self._supplier.supply(sample, self._plan.origin)

    def reading(self, sample: Sample) -> Observed | None:
        """The sample's text from the `readings` file, if the run takes its text from there."""
        if not (self._settings.readings and "text" in self._plan.families):
            return None
        if sample.id not in self._readings.by_id:
            raise GlyphgateError(f"{self._settings.readings} holds no reading for it")
        self._readings.check_made_for(sample)
        return self._readings.by_id[sample.id]

    @cached_property
    def _readings(self) -> Readings:
        assert self._settings.readings
        with fatal("--readings"):
            return load_readings(self._settings.readings)
