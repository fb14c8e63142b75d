"""Spreading row-by-row work over the cores, with the same result on any number of them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from crucible_core.data.table import Floats

Cell = TypeVar("Cell", bound=np.generic)

MAX_THREADS = 8
_LEAST_ROWS = 64
_MOST_ROWS = 4096


def thread_count() -> int:
    """The usual OMP_NUM_THREADS sets it."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else min(os.cpu_count() or 1, MAX_THREADS)


def by_blocks(work: Callable[[Floats], NDArray[Cell]], rows: Floats) -> NDArray[Cell]:
    """`work(rows)`, where each row's result depends on that row alone."""
    threads = thread_count()
    blocks = max(-(-len(rows) // _MOST_ROWS), min(threads, len(rows) // _LEAST_ROWS))
    if blocks <= 1:
        return work(rows)
    blocks += -blocks % threads
    return np.concatenate(list(_pool(threads).map(work, np.array_split(rows, blocks))))


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="crucible")
