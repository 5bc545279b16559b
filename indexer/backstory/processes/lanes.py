"""Work that is handed to other threads, and awaited or cancelled through a future."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from backstory.processes.daemons import start_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4


class Lane(ThreadPoolExecutor):
    """One thread, which does its work in order. Cancelling a future drops work that has not started."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For native code that lets go of the interpreter."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def while_ticking(work: Callable[[], Result], seconds: float, tick: Callable[[], None]) -> Result:
    """For long work that cannot report its progress. An interrupt does not have to wait for it."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    start_thread(run)
    while not wait([outcome], timeout=seconds).done:
        tick()
    return outcome.result()
