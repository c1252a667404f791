"""Gather single items into batches, across frames and across samples."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from glyphgate.errors import GlyphgateError, RunError

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Batches(Generic[Item, Answer]):
    """A batch runs when it is full, or when one of its answers is asked for."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Answer]], size: int) -> None:
        self._work, self._size = work, size
        self._waiting: list[tuple[Item, Future[Answer]]] = []

    def add(self, item: Item) -> Callable[[], Answer]:
        future: Future[Answer] = Future()
        self._waiting.append((item, future))
        if len(self._waiting) >= self._size:
            self._flush()

        def answer() -> Answer:
            if not future.done():
                self._flush()
            if not future.done():
                raise GlyphgateError("its batch was cut short")
            return future.result()

        return answer

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._run(waiting)

    def _run(self, batch: list[tuple[Item, Future[Answer]]]) -> None:
        try:
            answers = self._work([item for item, _ in batch]) if batch else []
            if len(answers) != len(batch):
                raise GlyphgateError(f"{len(batch)} pictures got {len(answers)} answers")
        except RunError:
            raise
        except Exception as error:  # it is one item's, so the others must not share it
            if len(batch) == 1:
                return batch[0][1].set_exception(error)
            for entry in batch:
                self._run([entry])
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)
        return None
