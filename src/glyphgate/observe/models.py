"""The readers and the networks of one process. Each loads when first needed."""

from dataclasses import replace
from functools import cached_property

from glyphgate.devices import choose_device, cores
from glyphgate.observe.cache import Cache
from glyphgate.observe.embedders.models import find_model
from glyphgate.observe.embedding import Embedder
from glyphgate.observe.engines.interface import METHOD, EngineOptions
from glyphgate.observe.ocr import Ocr
from glyphgate.observe.settings import Observing


class Models:
    """Without `threads`, the reader takes all cores and torch keeps the number that it has."""

    def __init__(self, settings: Observing, cache: Cache, threads: int | None = None) -> None:
        self.cache = cache
        self._settings, self._threads = settings, threads
        self._readers: dict[str | None, Ocr] = {}
        self._embedders: dict[str, Embedder] = {}

    @cached_property
    def ocr(self) -> Ocr:
        """The reader for samples that name no language of their own."""
        settings = self._settings
        kind, _, index = choose_device(settings.device).partition(":")
        options = EngineOptions(
            device="cuda" if kind == "cuda" else "cpu",
            gpu=int(index) if index else None,
            runtime=settings.runtime,
            threads=self._threads or cores(),
            torch_threads=self._threads,
            language=settings.ocr_language,
            models=settings.ocr_models,
            python=settings.ocr_python,
            profile=settings.profile,
            timeout=settings.timeout,
            method=settings.reading_method or METHOD,
            downloads=self.cache.downloads,
            source=settings.ocr.partition(":")[2],
            extra=settings.ocr_options,
            concurrency=settings.concurrency,
        )
        self._readers[options.language] = Ocr(settings.engine, options, settings.device)
        return self._readers[options.language]

    def ocr_for(self, lang: str | None) -> Ocr:
        """The reader for a sample's `lang`, which the first reading method knew nothing of."""
        reader, settings = self.ocr.reader, self._settings
        if not lang or reader.options.method == 1:
            return self.ocr
        if (language := reader.language_for(lang)) not in self._readers:
            options = replace(reader.options, language=language)
            self._readers[language] = Ocr(settings.engine, options, settings.device)
        return self._readers[language]

    def embedder(self, family: str) -> Embedder:
        if family not in self._embedders:
            model = find_model(family, self._settings, self.cache)
            self._embedders[family] = Embedder(model, self._settings, self._threads)
        return self._embedders[family]

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()
