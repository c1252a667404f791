"""Score some samples as one worker of a full machine does, and see where its time goes."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2

from glyphgate.devices import Worker, cores
from glyphgate.run.ledger import Ledger
from glyphgate.run.resources import Resources
from glyphgate.run.run import Run
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec


class Work(NamedTuple):
    scores: list[dict]
    host: float  # seconds for each sample, outside the networks
    networks: float  # and inside them, from the upload of their input to the download of the result
    captures: int
    replays: int
    megabytes: float  # the most that torch held on the GPU


class Stopwatch:
    """Times a runtime's calls. A call that captures a graph is start-up, and is timed again."""

    def __init__(self, runtime):
        self.seconds = self.start_up = 0.0
        self.graphs = getattr(runtime, "graphs", None)
        self.repeated = 0
        detect, classify = runtime.detect, runtime.classify
        runtime.detect = lambda image: self._timed(detect, image)
        runtime.classify = lambda lines: self._timed(classify, lines)

    @property
    def counts(self):
        """Captures and replays."""
        return (
            (self.graphs.captures, self.graphs.replays - self.repeated) if self.graphs else (0, 0)
        )

    def _timed(self, network, given):
        (captures, _), start = self.counts, time.perf_counter()
        result = network(given)
        if self.counts[0] == captures:
            self.seconds += time.perf_counter() - start
            return result
        self.start_up += time.perf_counter() - start
        replays = self.graphs.replays
        self._timed(network, given)
        self.repeated += self.graphs.replays - replays
        return result


def work_on(manifest, settings):
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        suite = load_suite(SuiteSpec.here(manifest, {**settings, "cache": folder}, "one worker"))
        resources = Resources(Worker(0, cores()))
        run, reader = (
            Run(suite, Ledger(), resources, Path(folder)),
            resources.models(suite.settings),
        )
        on_torchs_gpu = (reader.ocr.device, reader.ocr.backend.runtime) == ("cuda", "torch")
        watch = Stopwatch(reader.ocr.reader._networks.runtime)
        _, start = run.plan, time.perf_counter()
        scores = [run.score(sample).model_dump(mode="json") for sample in suite.samples]
        host = time.perf_counter() - start - watch.seconds - watch.start_up
        run.close()
    megabytes = 0.0
    if on_torchs_gpu:
        import torch

        megabytes = torch.cuda.max_memory_reserved(settings["device"]) / 1e6
    return Work(scores, host / len(scores), watch.seconds / len(scores), *watch.counts, megabytes)
