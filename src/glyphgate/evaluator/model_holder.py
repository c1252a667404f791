"""Keep models loaded in a caller's process, through its threads, forks and pickles."""

import os
import threading
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

from glyphgate.cache import Cache, NoCache
from glyphgate.forks import safe_threads, unlock_cached_properties
from glyphgate.observe.models import Models
from glyphgate.suite.settings import Settings


class ModelHolder:
    """The base of `Evaluator` and `Reward`. `keywords` are those that the caller made it with.

    The models may be used only while `_lock` is held.
    """

    def __init__(self, settings: Settings, keywords: Mapping[str, Any]) -> None:
        self._settings = settings
        self._keywords = keywords
        self._start()

    def _start(self) -> None:
        cache = Cache(self._settings.cache) if self._settings.cache else NoCache()
        self._models = Models(self._settings, cache, safe_threads())
        self._lock = threading.Lock()
        self._process = os.getpid()

    def _restart_if_forked(self) -> None:
        """Give a forked child its own models: the parent's may be locked by a vanished thread."""
        if self._process != os.getpid():
            unlock_cached_properties()
            self._start()

    def _load(self, families: Iterable[str]) -> None:
        """Load the models now, while the caller waits.

        Loading draws random numbers and captures CUDA graphs, so it must not overlap with training.
        """
        for family in dict.fromkeys(families):
            if family == "text":
                self._models.ocr.warm_up()
            else:
                _ = self._models.embedder(family).runner  # the first access loads the network

    def close(self) -> None:
        """Stop any process that the reader has started. Leaving a `with` block does this too."""
        if self._process == os.getpid():  # a forked child must not stop its parent's reader
            self._models.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the arguments, so that another process loads the models anew.

        Trainers pickle their callbacks to send them to other processes.
        """
        return partial(type(self), **self._keywords), ()
