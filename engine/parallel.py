"""Shares numbered pieces of work among the processor's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from engine.jobs import Job

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

# Threads share the interpreter between NumPy calls, so more than this only adds memory.
MOST_WORKERS = 8


def in_parallel(
    work: Callable[[Piece], Outcome], pieces: Iterable[Piece], job: Job, workers: int | None = None
) -> Iterator[Outcome]:
    """Each piece's outcome, in order. Only a few are in hand at a time, however many there are.

    Seed anything random from the piece itself, and the outcomes do not depend on the number of workers.
    """
    workers = workers or min(os.cpu_count() or 1, MOST_WORKERS)
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers, "countwise-piece")
    try:
        for piece in pieces:
            job.check()
            pending.append(pool.submit(copy_context().run, work, piece))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
