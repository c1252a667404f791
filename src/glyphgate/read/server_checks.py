"""A reader on a server, which may go bad at any time.

It is checked before its first reading and after each batch. A reading is handed out only once a
later check has passed, so none from a broken server reaches a score or the cache.
"""

import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass

from glyphgate.background import started
from glyphgate.errors import RunError, fatal
from glyphgate.networks.batch_queue import Pending
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import TextLine
from glyphgate.read.prompted import Instruction, PromptedReader
from glyphgate.read.self_check import KNOWN, OTHER, SIZE, check_server, digits_of


@dataclass(eq=False)
class _Request:
    """An image that was sent. Its lines are released only after a later check has passed."""

    server: "CheckedServer"
    instruction: Instruction
    answer: Future[list[TextLine]]
    size: tuple[int, int]  # of its image
    checked: bool = False
    fault: RunError | None = None

    def result(self) -> list[TextLine]:
        lines = self.answer.result()
        if not self.checked:
            self.server.check_batch(self.instruction)
        if self.fault:
            raise self.fault
        return lines


class CheckedServer:
    """Keeps up to `concurrency` requests in flight."""

    def __init__(self, name: str, reader: PromptedReader) -> None:
        self._name, self._reader = name, reader
        self._room = threading.Semaphore(reader.options.concurrency)
        self._unchecked: list[_Request] = []
        self._sound = False  # whether the last check passed

    def send(self, image: Pixels, instruction: Instruction) -> Pending[list[TextLine]]:
        """Send an image. The `result` of what is returned waits for its lines."""
        if not self._sound:
            self._check(instruction, KNOWN, SIZE)
        self._room.acquire()
        answer = started(lambda: self._read(image, instruction))
        request = _Request(self, instruction, answer, (image.shape[1], image.shape[0]))
        self._unchecked.append(request)
        return request

    def _check(self, instruction: Instruction, known: str, size: tuple[int, int]) -> None:
        """The test image gets as many tokens as the outputs do."""
        self._sound, tokens = False, self._reader.instructed(instruction).tokens
        with fatal(f"the {self._name} engine could not read its test image"):
            check_server(self._name, self._reader, tokens, known, size)
        self._sound = True

    def _read(self, image: Pixels, instruction: Instruction) -> list[TextLine]:
        """An empty reading is asked for again: one of several replicas may be unable to see."""
        try:
            first = self._reader.read_as_told(image, instruction)
            return first or self._reader.read_as_told(image, instruction)
        finally:
            self._room.release()

    def check_batch(self, instruction: Instruction) -> None:
        """One check covers all that were sent. One that hangs is left for a later check."""
        wait([one.answer for one in self._unchecked], self._reader.options.timeout / 2)
        batch = [one for one in self._unchecked if one.answer.done()]
        answered = [one for one in batch if not one.answer.exception()]
        # A server that repeats its answer to the test image would pass that test again.
        read = (line.text for one in answered for line in one.answer.result())
        known = OTHER if any(digits_of(KNOWN) in digits_of(text) for text in read) else KNOWN
        # One that finds no text may be unable to see images of that size.
        size = max((one.size for one in answered if not one.answer.result()), default=SIZE)
        try:
            self._check(instruction, known, size)
        except RunError as error:
            batch = self._unchecked
            for request in batch:
                request.fault = error
        for request in batch:
            request.checked = True
        self._unchecked = [one for one in self._unchecked if not one.checked]
