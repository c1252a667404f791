"""How many workers `-n auto` stands for."""

from contextlib import closing, suppress

from glyphgate.devices import auto_workers
from glyphgate.errors import GlyphgateError
from glyphgate.generate.sources import loads_a_model
from glyphgate.observe.cache import NoCache
from glyphgate.observe.models import Models
from glyphgate.suite.settings import Settings


def workers_for(settings: Settings, unseen_generator: bool = False) -> int:
    """`unseen_generator` says that a suite file or a fixture may yet bring one."""
    model = loads_a_model(settings.generator) if settings.generator else unseen_generator
    on_gpu = False
    if not (model or settings.readings or settings.merge):
        # The run itself will tell of a reader that cannot start.
        with suppress(GlyphgateError), closing(Models(settings, NoCache())) as models:
            on_gpu = models.ocr.route.device != "cpu"
            model = on_gpu and models.ocr.reader.large
    return auto_workers(settings.device, model, on_gpu)
