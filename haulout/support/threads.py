"""Threads and progress bars for long work."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_BAR = threading.Lock()  # held while a bar is shown


def thread_count(threads: int | None) -> int:
    """The number asked for, or every core that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int | None, label: str = ""
) -> list[Outcome]:
    """Apply a function to each item, in order, with a progress bar if there is a label."""
    items = list(items)
    count = thread_count(threads)
    pool = ThreadPoolExecutor(count)
    outcomes = []
    try:
        with progress(label, len(items)) as done:
            for outcome in pool.map(function, items) if count > 1 else map(function, items):
                outcomes.append(outcome)
                done(1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # An error or an interrupt does not wait for the rest.
    return outcomes


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, for the outermost piece of work only. It yields a function to advance it."""
    if not (label and sys.stderr.isatty() and _BAR.acquire(blocking=False)):
        yield lambda _: None
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _BAR.release()
