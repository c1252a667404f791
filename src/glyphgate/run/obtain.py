"""Step 2: generate a sample's output, find its file, or look up the text read from it."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property, partial

from glyphgate.background import run_in_background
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
    """Return the run's generator, if it has one. The setting wins over a pytest fixture."""
    if settings.generator:
        with fatal("--generator"):
            return from_spec(settings.generator, settings)
    if fixture and not settings.readings:
        return from_callable(fixture)
    return None


class Obtainer:
    """Gets a run's outputs, and any readings that come from a `readings` file."""

    def __init__(self, settings: Settings, plan: RunPlan, supplier: Supplier) -> None:
        self._settings = settings
        self._plan = plan
        self._supplier = supplier
        self._requested: dict[str, Future[Supplied]] = {}

    @property
    def loading_generator(self) -> bool:
        return bool(self._plan.origin) and self._supplier.loading

    def request(self, samples: Sequence[Sample]) -> None:
        """If the generator is a server, send it these samples now, to work on them together."""
        source = self._supplier.source
        if source and source.remote and len(samples) > 1:
            supply = partial(self._supplier.supply, origin=self._plan.origin)
            self._requested = {
                sample.id: run_in_background(partial(supply, sample)) for sample in samples
            }

    def output(self, sample: Sample) -> Supplied | None:
        """Return a sample's output, or None if the run needs only the `readings` file."""
        if self._settings.readings and not self._plan.embedded:
            return None
        if sample.id in self._requested:
            return self._requested.pop(sample.id).result()
        return self._supplier.supply(sample, self._plan.origin)

    def reading(self, sample: Sample) -> Observed | None:
        """Return a sample's text from the `readings` file, or None if the run does not use one."""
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
