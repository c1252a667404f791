"""Collect the items that are waiting for one network, and run it on them in batches."""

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
    """Calls `work` when `size` items are waiting, or as soon as any item's result is needed."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Answer]], size: int) -> None:
        self._work = work
        self._size = size
        self._waiting: list[tuple[Item, Future[Answer]]] = []

    def add(self, item: Item) -> Pending[Answer]:
        queued = _QueuedItem[Answer](self)
        self._waiting.append((item, queued.future))
        if len(self._waiting) >= self._size:
            self.flush()
        return queued

    def flush(self) -> None:
        waiting = self._waiting
        self._waiting = []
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
                _, future = batch[0]
                future.set_exception(error)
            else:  # one item may be at fault, so each is tried alone
                for entry in batch:
                    self._run([entry])
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)


@dataclass
class _QueuedItem(Generic[Answer]):
    queue: BatchQueue[Any, Answer]
    future: Future[Answer] = field(default_factory=Future)

    def result(self) -> Answer:
        if not self.future.done():
            self.queue.flush()
        if not self.future.done():  # for example, another sample in the batch timed out
            raise GlyphgateError("its batch was interrupted before it finished; run it again")
        return self.future.result()
