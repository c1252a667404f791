"""Collect the frames that wait for one network, and run it on as many at once as it takes."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from glyphgate.errors import GlyphgateError, RunError

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Result = TypeVar("Result", covariant=True)


class Pending(Protocol[Result]):
    """Work that has been started. A `Future` is one."""

    def result(self) -> Result:
        """Finish the work if need be, and return its result or raise its error."""


@dataclass(frozen=True)
class Ready(Generic[Answer]):
    """A `Pending` whose work is already done."""

    value: Answer

    def result(self) -> Answer:
        return self.value


class BatchQueue(Generic[Item, Answer]):
    """Calls `work` when `size` items are waiting, or as soon as one's result is asked for."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Answer]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: list[tuple[Item, Future[Answer]]] = []

    def add(self, item: Item) -> Pending[Answer]:
        ticket = _Ticket[Answer](self)
        self._waiting.append((item, ticket.future))
        if len(self._waiting) >= self._size:
            self.flush()
        return ticket

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._run(waiting)

    def _run(self, batch: list[tuple[Item, Future[Answer]]]) -> None:
        try:
            answers = self._work([item for item, _ in batch])
            if len(answers) != len(batch):
                raise GlyphgateError(f"{len(batch)} pictures got {len(answers)} answers")
        except RunError:
            raise
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:  # one item may be at fault, so each is tried alone
                for entry in batch:
                    self._run([entry])
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)


@dataclass
class _Ticket(Generic[Answer]):
    queue: BatchQueue[Any, Answer]
    future: Future[Answer] = field(default_factory=Future)

    def result(self) -> Answer:
        if not self.future.done():
            self.queue.flush()
        if not self.future.done():  # its batch was interrupted, as by another sample's timeout
            raise GlyphgateError("its batch was cut short")
        return self.future.result()
