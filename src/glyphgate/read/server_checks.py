"""Keep checking a reader on a server, which may break at any time.

The server is checked before its first reading and after each batch. A reading is handed out only
once a later check has passed, so none from a broken server reaches a score or the cache.
"""

import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass
from math import prod

from glyphgate.background import run_in_background
from glyphgate.errors import RunError, fatal
from glyphgate.networks.batch_queue import Pending
from glyphgate.outputs.images import Pixels
from glyphgate.read.lines import TextLine
from glyphgate.read.prompted import Instruction, PromptedReader
from glyphgate.read.self_check import SECOND_TEST_TEXT, SIZE, TEST_TEXT, check_server, digits_of


@dataclass(eq=False)
class _Request:
    """An image that was sent. Its lines are released only after a later check has passed."""

    server: "CheckedServer"
    instruction: Instruction
    answer: Future[list[TextLine]]
    size: tuple[int, int]  # the image's width and height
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
    """Sends images to a server and checks it. Up to `concurrency` requests are in flight."""

    def __init__(self, name: str, reader: PromptedReader) -> None:
        self._name = name
        self._reader = reader
        self._free_slots = threading.Semaphore(reader.options.concurrency)
        self._unchecked: list[_Request] = []
        self._healthy = False  # whether the last check passed

    def send(self, image: Pixels, instruction: Instruction) -> Pending[list[TextLine]]:
        """Send an image. Call `result` on the returned object to wait for its lines."""
        if not self._healthy:
            self._check(instruction, TEST_TEXT, SIZE)
        self._free_slots.acquire()
        answer = run_in_background(lambda: self._read(image, instruction))
        request = _Request(self, instruction, answer, (image.shape[1], image.shape[0]))
        self._unchecked.append(request)
        return request

    def _check(self, instruction: Instruction, known: str, size: tuple[int, int]) -> None:
        """Have the server read a test image, with the same limit on tokens as the outputs get."""
        tokens = self._reader.instructed(instruction).tokens
        self._healthy = False
        with fatal(f"the {self._name} engine could not read its test image"):
            check_server(self._name, self._reader, tokens, known, size)
        self._healthy = True

    def _read(self, image: Pixels, instruction: Instruction) -> list[TextLine]:
        """Read an image. If no text is found, ask again: one of several replicas may be blind."""
        try:
            first = self._reader.read_as_told(image, instruction)
            return first or self._reader.read_as_told(image, instruction)
        finally:
            self._free_slots.release()

    def check_batch(self, instruction: Instruction) -> None:
        """Check the server once for all unchecked requests.

        If the check passes, a request that still hangs is left for a later check. If it fails,
        all of them fail.
        """
        wait([request.answer for request in self._unchecked], self._reader.options.timeout / 2)
        batch = [request for request in self._unchecked if request.answer.done()]
        answered = [request for request in batch if not request.answer.exception()]
        # A server that repeats its answer to the test image would pass that test again.
        texts = [line.text for request in answered for line in request.answer.result()]
        known = (
            SECOND_TEST_TEXT
            if any(digits_of(TEST_TEXT) in digits_of(text) for text in texts)
            else TEST_TEXT
        )
        # A server that found no text may be unable to see images of that size.
        sizes_without_text = [request.size for request in answered if not request.answer.result()]
        largest = max(sizes_without_text, key=prod, default=SIZE)
        try:
            self._check(instruction, known, largest)
        except RunError as error:
            batch = self._unchecked
            for request in batch:
                request.fault = error
        for request in batch:
            request.checked = True
        self._unchecked = [request for request in self._unchecked if not request.checked]
