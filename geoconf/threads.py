"""Running work on several threads. NumPy, shapely, Polars and zlib release the GIL, so threads use
several cores.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from geoconf import progress
from geoconf.arrays import Scalar

MOST_THREADS = 8
# So few shapes that their vertices stay in the processor's cache.
PART_LENGTH = 1_000

Item = TypeVar("Item")
Made = TypeVar("Made")


class Deferred(Generic[Made]):
    """A lazy value: `make` runs once, on the first call from any thread. Pickling stores the
    computed value.
    """

    def __init__(self, make: Callable[[], Made]) -> None:
        self._make = cache(make)
        self._lock = threading.Lock()

    def __call__(self) -> Made:
        with self._lock:
            return self._make()

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (partial(_itself, self()),)


def _itself(value: Made) -> Made:
    return value


def in_threads(work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    """Apply `work` to each item in a thread pool, and return the results in order. Cancelling stops
    it between items.
    """

    def unless_cancelled(item: Item) -> Made:
        progress.checkpoint()
        return work(item)

    with progress.thread_pool(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(unless_cancelled, items))


def side_by_side(first: Callable[[], Item], second: Callable[[], Made]) -> tuple[Item, Made]:
    """Run two functions at the same time and return both results. If both fail, the first one's
    error is raised.
    """
    with progress.thread_pool(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Prefetch an iterator: another thread makes the next item while the caller uses this one. No
    item may be None.
    """
    with progress.thread_pool(1) as pool:
        item = pool.submit(next, items, None).result()
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()


def in_parts(
    work: Callable[..., NDArray[Scalar]], *arrays: NDArray[Any], part_length: int = PART_LENGTH
) -> NDArray[Scalar]:
    """Return `work(*arrays)`, computed on slices of the arrays in parallel. `work` must be
    element-wise.

    >>> int(in_parts(np.add, np.arange(5000), np.arange(5000))[-1])
    9998
    """
    if len(arrays[0]) <= part_length:
        return work(*arrays)

    def on_part(part: slice) -> NDArray[Scalar]:
        return work(*(array[part] for array in arrays))

    return np.concatenate(in_threads(on_part, parts_of(len(arrays[0]), part_length)))


def parts_of(length: int, part_length: int = PART_LENGTH) -> list[slice]:
    """Split `range(length)` into slices of `part_length`. Even a length of zero gives one slice."""
    starts = range(0, max(length, 1), part_length)
    return [slice(start, start + part_length) for start in starts]
