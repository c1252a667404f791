"""The wrapper through which the rest of glyphgate uses any kind of reader."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property

from glyphgate.devices import check_device
from glyphgate.errors import RunError, cause, fatal
from glyphgate.networks.batch_queue import BatchQueue, Pending, Ready
from glyphgate.outputs.images import Pixels
from glyphgate.read import calls
from glyphgate.read.alphabet import Alphabet
from glyphgate.read.lines import TextLine
from glyphgate.read.options import EngineOptions
from glyphgate.read.prompted import Instruction, PromptedReader
from glyphgate.read.reader import Backend
from glyphgate.read.registry import make_reader
from glyphgate.read.self_check import check_reader
from glyphgate.read.server_checks import CheckedServer


class CheckedReader:
    """A reader that is loaded on first use, and must read a test image before any output."""

    def __init__(self, name: str, options: EngineOptions, asked_device: str = "auto") -> None:
        self.name = name
        self.reader = make_reader(name, options)
        self._requested_device = asked_device
        self._cannot_start = f"the {name} engine cannot start"
        self._queue = BatchQueue(self._read_batch, self.reader.batch)
        self._server: CheckedServer | None = None
        if isinstance(self.reader, PromptedReader) and self.reader.remote:
            self._server = CheckedServer(name, self.reader)

    @cached_property
    def signature(self) -> dict[str, str]:
        with fatal(self._cannot_start):
            signature = self.reader.signature()
        return {"engine": self.name, **signature, "reader_version": str(self.reader.reader_version)}

    @cached_property
    def backend(self) -> Backend:
        with fatal(self._cannot_start):
            return self.reader.runs_on()

    @cached_property
    def fault(self) -> str | None:
        """Why the reader cannot start, or None if it can.

        This is cached, so a download that fails is tried only once.
        """
        try:
            _ = self.signature
        except RunError as error:
            return cause(error.__cause__ or error)
        return None

    @cached_property
    def alphabet(self) -> Alphabet | None:
        with fatal(self._cannot_start):
            characters = self.reader.alphabet()
        return None if characters is None else Alphabet(characters)

    @cached_property
    def device(self) -> str:
        """The device that the reader is on. The first use loads the reader and tests it."""
        with fatal(self._cannot_start):
            device = self.reader.load()
            if not self._server:  # a server is tested before and after each batch instead
                check_reader(self.name, self.reader)
        # Only generators and embedders use Apple's GPU, so a reader is expected on the CPU there.
        if not self.reader.remote and self._requested_device != "mps":
            why = self.backend.why_not_gpu
            check_device(self._requested_device, device, f"the {self.name} engine", why)
        return device

    @property
    def defers(self) -> bool:
        """Whether a queued image may be read later, together with others."""
        return self.reader.remote or self.reader.batch > 1

    def warm_up(self) -> None:
        """Load the reader, and have it prepare for every size of input."""
        self._ensure_loaded()
        with fatal(self._cannot_start):
            self.reader.warm_up()

    def instruction_key(self, instruction: Instruction) -> object:
        """Return what an instruction adds to a cache key: None unless the reader follows it."""
        return astuple(instruction) if isinstance(self.reader, PromptedReader) else None

    def queue(self, image: Pixels, instruction: Instruction) -> Pending[list[TextLine]]:
        """Queue an image for reading. Call `result` on the returned object to get its lines."""
        if not isinstance(self.reader, PromptedReader):
            return self._queue.add(image)
        self._ensure_loaded()
        if self._server:
            return self._server.send(image, instruction)
        return Ready(self.reader.read_as_told(image, instruction))

    def read(self, image: Pixels) -> list[TextLine]:
        """Read one image now. Lines under the reader's cut-off are dropped."""
        lines = self.queue(image, Instruction()).result()
        return [line for line in lines if line.text and line.reaches(self.reader.cutoff)]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        self._ensure_loaded()
        return calls.read_crops(self.reader, crops)

    def close(self) -> None:
        self.reader.close()

    def _read_batch(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        self._ensure_loaded()
        return calls.read_images(self.reader, images)

    def _ensure_loaded(self) -> None:
        _ = self.device  # the first use of this property loads and tests the reader
