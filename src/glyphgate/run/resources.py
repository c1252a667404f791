"""What the runs of one process share, so that several benchmarks load a model once."""

from glyphgate.cache import Cache
from glyphgate.devices import Worker
from glyphgate.files import digest
from glyphgate.generate.command import Command
from glyphgate.generate.request import Generator
from glyphgate.observe.models import Models
from glyphgate.options.validation import ModelSettings
from glyphgate.run.deadline import TimeLimit
from glyphgate.suite.settings import Settings


class Resources:
    """A process's generators, models and time limit.

    The watchdog reports a hang on the file descriptor `stream`.
    """

    def __init__(self, worker: Worker, stream: int | None = None) -> None:
        self.generators: dict[str, Generator] = {}
        self.time_limit = TimeLimit(stream)
        self.workers = worker.of  # how many workers share the host
        self._threads = worker.threads
        self._models: dict[str, Models] = {}

    def models(self, settings: Settings) -> Models:
        key = digest(settings.model_dump(include=set(ModelSettings.model_fields)))
        if key not in self._models:
            self._models[key] = Models(settings, Cache(settings.cache), self._threads)
        return self._models[key]

    def close(self) -> None:
        for models in self._models.values():
            models.close()
        for generator in self.generators.values():
            if isinstance(generator, Command):
                generator.close()
        self.time_limit.close()
