"""Run native work on other threads while the caller's own runs the Python around it.

All Python stays on the caller's thread, so its errors and Ctrl-C arrive at once. A helper that comes back from native
code may wait 5 ms for the interpreter, so each job should be one call that takes several times as long.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Outcome = TypeVar("Outcome")
# Enough to keep the helpers busy while the caller analyses or decodes a chapter.
JOBS_AHEAD_A_THREAD = 8


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Shared, so that an ensemble's members keep to one limit. Threads do not survive a fork."""
    return ThreadPoolExecutor(count, "headcoref")


def _take_first(pending: deque[tuple[Callable[[], Outcome], Future[Outcome]]]) -> Outcome:
    """Rather than wait for it, the caller does the jobs that no helper has begun."""
    for at, (job, future) in enumerate(list(pending)):
        if pending[0][1].done():
            break
        if future.cancel():
            pending[at] = job, Future()
            pending[at][1].set_result(job())
    return pending.popleft()[1].result()


def work_ahead(jobs: Iterable[Callable[[], Outcome]], threads: int) -> Iterator[Outcome]:
    """Each job's outcome, in order. The caller's thread counts as one of `threads`."""
    if threads == 1:
        yield from (job() for job in jobs)
        return
    pending: deque[tuple[Callable[[], Outcome], Future[Outcome]]] = deque()
    try:
        for job in jobs:
            pending.append((job, _helpers(threads - 1, os.getpid()).submit(job)))
            if len(pending) >= JOBS_AHEAD_A_THREAD * threads:
                yield _take_first(pending)
        while pending:
            yield _take_first(pending)
    finally:
        for _, future in pending:
            future.cancel()
