"""The readers and the networks of one process. Each loads when first needed."""

from dataclasses import replace
from functools import cached_property

from glyphgate.cache import Cache
from glyphgate.devices import choose_device, cores
from glyphgate.embed.embedder import Embedder
from glyphgate.embed.weights import find_model
from glyphgate.options.validation import ModelSettings
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.options import EngineOptions


class Models:
    """Creates readers and embedders on first use, and keeps them.

    If `threads` is None, the reader uses all cores and torch's thread count is unchanged.
    """

    def __init__(self, settings: ModelSettings, cache: Cache, threads: int | None = None) -> None:
        self.cache = cache
        self._settings = settings
        self._threads = threads
        self._readers: dict[str | None, CheckedReader] = {}
        self._embedders: dict[str, Embedder] = {}

    @cached_property
    def ocr(self) -> CheckedReader:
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
            downloads=self.cache.downloads,
            source=settings.ocr.partition(":")[2],
            extra=settings.ocr_options,
            concurrency=settings.concurrency,
        )
        self._readers[options.language] = CheckedReader(settings.engine, options, settings.device)
        return self._readers[options.language]

    def ocr_for(self, lang: str | None) -> CheckedReader:
        """Return the reader for a sample's `lang`."""
        reader = self.ocr.reader
        settings = self._settings
        if not lang:
            return self.ocr
        language = reader.language_for(lang)
        if language not in self._readers:
            options = replace(reader.options, language=language)
            self._readers[language] = CheckedReader(settings.engine, options, settings.device)
        return self._readers[language]

    def embedder(self, family: str) -> Embedder:
        if family not in self._embedders:
            model = find_model(family, self._settings, self.cache)
            self._embedders[family] = Embedder(model, self._settings, self._threads)
        return self._embedders[family]

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()
