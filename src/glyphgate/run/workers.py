"""Choose the number of workers for `-n auto`, and the GPUs that each worker sees."""

from contextlib import closing, suppress

from glyphgate.cache import NoCache
from glyphgate.devices import Worker, auto_workers, unpin, visible_gpus
from glyphgate.errors import GlyphgateError
from glyphgate.generate.sources import loads_a_model, spreads_over_gpus
from glyphgate.observe.models import Models
from glyphgate.suite.settings import Settings


def workers_for(settings: Settings, unseen_generator: bool = False) -> int:
    """Return the number of workers for `-n auto`.

    `unseen_generator` says that a suite file or a fixture may still supply a generator.
    """
    if spreads_over_gpus(settings):
        return 1
    large_model = loads_a_model(settings.generator) if settings.generator else unseen_generator
    on_gpu = False
    if not (large_model or settings.readings or settings.merge):
        # If the reader cannot start, the run itself will report that.
        with suppress(GlyphgateError), closing(Models(settings, NoCache())) as models:
            on_gpu = models.ocr.backend.device != "cpu"
            large_model = on_gpu and models.ocr.reader.large
    return auto_workers(settings.device, large_model, on_gpu)


def provide_gpus(settings: Settings, worker: Worker, counted_blindly: bool) -> None:
    """Let a worker see the GPUs that a suite needs.

    `counted_blindly` says that `-n auto` chose the number of workers before the suite was known.
    """
    if ":" in settings.device:
        unpin(f"the suite's device is {settings.device}")
    if spreads_over_gpus(settings):
        unpin("device_map needs every GPU")
        if counted_blindly and worker.of > 1 and visible_gpus():
            raise GlyphgateError(
                f"device_map spreads the model over all GPUs, but -n auto has started {worker.of} "
                "workers before pytest saw the suite, and each would load it; use -n 1"
            )
