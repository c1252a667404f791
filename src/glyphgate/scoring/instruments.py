"""The cache, the OCR engine and the networks of one process. Each loads when first needed."""

from functools import cached_property

from glyphgate.devices import Seat, choose_device
from glyphgate.observe.cache import Cache
from glyphgate.observe.embedders.models import find_model
from glyphgate.observe.embedding import Embedder
from glyphgate.observe.engines.interface import EngineOptions
from glyphgate.observe.reader import Reader
from glyphgate.suite.settings import Settings


class Instruments:
    def __init__(self, settings: Settings, seat: Seat) -> None:
        self.cache = Cache(settings.cache)
        self._settings, self._seat = settings, seat
        self._embedders: dict[str, Embedder] = {}

    @cached_property
    def reader(self) -> Reader:
        settings = self._settings
        options = EngineOptions(
            device=choose_device(settings.device),
            threads=self._seat.threads,
            language=settings.ocr_language,
            models=settings.ocr_models,
            python=settings.ocr_python,
            profile=settings.profile,
            timeout=settings.timeout,
        )
        return Reader(settings.ocr, options, settings.device)

    def embedder(self, family: str) -> Embedder:
        if family not in self._embedders:
            model = find_model(family, self._settings, self.cache)
            self._embedders[family] = Embedder(model, self._settings, self._seat.threads)
        return self._embedders[family]

    def close(self) -> None:
        if "reader" in vars(self):
            self.reader.close()
