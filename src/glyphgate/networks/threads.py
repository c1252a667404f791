"""Spread independent calls of a network over several threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


_share = threading.local()  # in a pool's thread: how many threads its own work may use


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Return the result for each item, in order.

    If `work` calls this function too, it gets only its item's share of the threads. They all end
    with this call, so a forked child never waits for its parent's.
    """
    threads = min(threads, getattr(_share, "threads", threads))
    if threads < 2 or len(items) < 2:
        return [work(item) for item in items]

    def take_share() -> None:
        _share.threads = threads // len(items)

    pool = ThreadPoolExecutor(threads, initializer=take_share)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a timeout or Ctrl-C must not wait
