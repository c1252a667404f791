"""A reader that is loaded on first use, and proves itself before it reads an output."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property

from glyphgate.devices import check_device
from glyphgate.errors import RunError, cause, fatal
from glyphgate.observe.alphabet import Alphabet
from glyphgate.observe.batches import Batches
from glyphgate.observe.engines.interface import EngineOptions, Route
from glyphgate.observe.engines.registry import make_reader
from glyphgate.observe.known_picture import check_reader
from glyphgate.observe.observed import Instruction, TextLine
from glyphgate.observe.reader import CropReader, PromptedReader
from glyphgate.observe.served import Served
from glyphgate.outputs.images import Pixels


class Ocr:
    """The reader of one process."""

    def __init__(self, name: str, options: EngineOptions, asked_device: str = "auto") -> None:
        self.name, self.reader = name, make_reader(name, options)
        self._asked_device = asked_device
        self._pages = Batches(self._read, self.reader.batch)
        self._served: Served | None = None
        if isinstance(self.reader, PromptedReader) and self.reader.remote:
            self._served = Served(name, self.reader)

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
            if not self._served:  # which checks a server around its readings
                check_reader(self.name, self.reader)
        # On Apple's GPU, only generators and embeddings run.
        if not self.reader.remote and self._asked_device != "mps":
            why = self.route.why_not_gpu
            check_device(self._asked_device, device, f"the {self.name} engine", why)
        return device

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
        if self._served:
            return self._served.start(image, instruction)
        lines = reader.read_as_told(image, instruction)
        return lambda: lines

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
