"""A reader that is loaded on first use, and proves itself before it reads an output."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphgate.background import in_background
from glyphgate.devices import check_device
from glyphgate.errors import RunError, cause, fatal
from glyphgate.metrics.characters import cer
from glyphgate.observe.alphabet import Alphabet
from glyphgate.observe.batches import Batches
from glyphgate.observe.engines.interface import EngineOptions, Route
from glyphgate.observe.engines.registry import make_reader
from glyphgate.observe.observed import Instruction, TextLine
from glyphgate.observe.reader import CropReader, PromptedReader
from glyphgate.outputs.images import Pixels

_KNOWN = "2748 5936"  # digits, which the models of nearly all languages read


class Ocr:
    """The reader of one process."""

    def __init__(self, name: str, options: EngineOptions, asked_device: str = "auto") -> None:
        self.name, self.reader = name, make_reader(name, options)
        self._asked_device = asked_device
        self._pages = Batches(self._read, self.reader.batch)
        self._room = threading.Semaphore(options.concurrency)

    @cached_property
    def signature(self) -> dict[str, str]:
        with fatal(f"the {self.name} engine cannot start"):
            return {
                "engine": self.name,
                **self.reader.signature(),
                "method": str(self.reader.options.method),
            }

    @cached_property
    def route(self) -> Route:
        with fatal(f"the {self.name} engine cannot start"):
            return self.reader.route()

    @cached_property
    def fault(self) -> str | None:
        """Why it cannot start, if it cannot. A download that fails is tried only once."""
        try:
            _ = self.signature
        except RunError as error:
            return cause(error.__cause__ or error)
        return None

    @cached_property
    def alphabet(self) -> Alphabet | None:
        with fatal(f"the {self.name} engine cannot start"):
            characters = self.reader.alphabet()
        return None if characters is None else Alphabet(characters)

    @cached_property
    def device(self) -> str:
        """Loads the reader. A broken install must not pass for a model that draws no text."""
        with fatal(f"the {self.name} engine cannot start"):
            device = self.reader.load()
        if not self.reader.remote:  # whose requests may cost money: see `_answer`
            _ = self._proven
            if self._asked_device != "mps":  # only generators and embeddings run there
                why = self.route.why_not_gpu
                check_device(self._asked_device, device, f"the {self.name} engine", why)
        return device

    @cached_property
    def _proven(self) -> bool:
        page = Image.new("RGB", (320, 96), "white")
        ImageDraw.Draw(page).text((160, 48), _KNOWN, "black", ImageFont.load_default(44), "mm")
        pixels, reader = np.asarray(page), self.reader
        with fatal(f"the {self.name} engine cannot start"):
            if isinstance(reader, PromptedReader):  # it may talk, and go on for long
                answer, _ = reader.answer(pixels, Instruction(tokens=64))
                readings = [[TextLine(_KNOWN if _digits(_KNOWN) in _digits(answer) else answer)]]
            else:
                readings = reader.read([pixels])
            if isinstance(reader, CropReader):
                readings.append(reader.read_crops([pixels[18:78, 40:280].copy()]))
        allowed = 0.5 if reader.options.language else 0.15  # some scripts have digits of their own
        for lines in readings:
            reading = " ".join(line.text for line in lines if line.reaches(reader.cutoff))
            if cer(re.sub(r"\W", "", reading), _digits(_KNOWN)) > allowed:
                advice = "choose another model" if reader.options.source else "install it again"
                raise RunError(
                    f"the {self.name} engine is broken: it read {reading!r:.200} in a test image "
                    f"that says {_KNOWN!r}; {advice}"
                )
        return True

    def warm_up(self) -> None:
        """Load the reader, and have it prepare for every input that may come."""
        _ = self.device
        with fatal(f"the {self.name} engine cannot start"):
            self.reader.warm_up()

    def told(self, instruction: Instruction) -> object:
        """What a reading depends on of an instruction."""
        return astuple(instruction) if isinstance(self.reader, PromptedReader) else None

    def start(self, image: Pixels, instruction: Instruction) -> Callable[[], list[TextLine]]:
        """Hand in an image, and get the way to its lines. Others may join it in the meantime."""
        if not isinstance(reader := self.reader, PromptedReader):
            return self._pages.add(image)
        _ = self.device
        if not reader.remote:
            lines = reader.read_as_told(image, instruction)
            return lambda: lines
        self._room.acquire()
        return in_background(lambda: self._answer(reader, image, instruction))

    def _answer(self, reader: PromptedReader, image: Pixels, told: Instruction) -> list[TextLine]:
        """A server has to prove itself only once it gives an answer with nothing in it."""
        try:
            lines = reader.read_as_told(image, told)
            return lines if lines or self._proven else []
        finally:
            self._room.release()

    def read(self, image: Pixels) -> list[TextLine]:
        """The lines of one image that the reader is sure enough of."""
        lines = self.start(image, Instruction())()
        return [line for line in lines if line.text and line.reaches(self.reader.cutoff)]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        assert isinstance(self.reader, CropReader)  # the plan refuses any other for regions
        _ = self.device
        return self.reader.read_crops(crops)

    def close(self) -> None:
        self.reader.close()

    def _read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        _ = self.device
        return self.reader.read(images)


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
