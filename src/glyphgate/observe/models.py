"""The reader and the networks of one process. Each loads when first needed."""

from functools import cached_property

from glyphgate.devices import choose_device, cores
from glyphgate.observe.cache import Cache
from glyphgate.observe.embedders.models import find_model
from glyphgate.observe.embedding import Embedder
from glyphgate.observe.engines.interface import EngineOptions
from glyphgate.observe.ocr import Ocr
from glyphgate.observe.settings import Observing


class Models:
    """Without `threads`, the reader takes all cores and torch keeps the number that it has."""

    def __init__(self, settings: Observing, cache: Cache, threads: int | None = None) -> None:
        self.cache = cache
        self._settings, self._threads = settings, threads
        self._embedders: dict[str, Embedder] = {}

    @cached_property
    def ocr(self) -> Ocr:
        settings = self._settings
        options = EngineOptions(
            device=choose_device(settings.device),
            threads=self._threads or cores(),
            language=settings.ocr_language,
            models=settings.ocr_models,
            python=settings.ocr_python,
            profile=settings.profile,
            timeout=settings.timeout,
        )
        return Ocr(settings.ocr, options, settings.device)

    def embedder(self, family: str) -> Embedder:
        if family not in self._embedders:
            model = find_model(family, self._settings, self.cache)
            self._embedders[family] = Embedder(model, self._settings, self._threads)
        return self._embedders[family]

    def close(self) -> None:
        if "ocr" in vars(self):
            self.ocr.close()
