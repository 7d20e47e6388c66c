"""Threads and progress bars for long work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from haulout.errors import check_count

T = TypeVar("T")
R = TypeVar("R")
_BAR = threading.Lock()


def thread_count(threads: int | None) -> int:
    """The number asked for, or every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_count("threads", threads)
    return threads


def in_threads(function: Callable[[T], R], items: Iterable[T], threads: int | None, label: str = "") -> list[R]:
    """Apply a function to each item, in order, with a progress bar if there is a label."""
    items, results = list(items), []
    pool = ThreadPoolExecutor(count := thread_count(threads))
    try:
        with progress(label, len(items)) as done:
            for result in (pool.map if count > 1 else map)(function, items):
                results.append(result)
                done(1)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, for the outermost piece of work only. It yields a function to advance it."""
    if not (label and _BAR.acquire(blocking=False)):
        yield lambda _: None
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _BAR.release()
