"""Work for the other cores. NumPy, shapely, Polars and zlib all let other threads run meanwhile."""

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
    """A value that is made once, by the first thread to call for it. A pickle holds the value."""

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
    """What `work` makes of each item, in order. Cancelled work stops between items."""

    def unless_cancelled(item: Item) -> Made:
        progress.checkpoint()
        return work(item)

    with progress.thread_pool(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(unless_cancelled, items))


def side_by_side(first: Callable[[], Item], second: Callable[[], Made]) -> tuple[Item, Made]:
    """What each of two calls returns. If both fail, the first one's error is raised."""
    with progress.thread_pool(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None, each made on another thread while the one before is in use."""
    with progress.thread_pool(1) as pool:
        item = pool.submit(next, items, None).result()
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()


def in_parts(work: Callable[..., NDArray[Scalar]], *arrays: NDArray[Any]) -> NDArray[Scalar]:
    """`work(*arrays)`, for work that treats each position by itself.

    >>> int(in_parts(np.add, np.arange(5000), np.arange(5000))[-1])
    9998
    """
    if len(arrays[0]) <= PART_LENGTH:
        return work(*arrays)

    def on_part(part: slice) -> NDArray[Scalar]:
        return work(*(array[part] for array in arrays))

    return np.concatenate(in_threads(on_part, parts_of(len(arrays[0]))))


def parts_of(length: int) -> list[slice]:
    """Slices that cover so many positions: at least one."""
    starts = range(0, max(length, 1), PART_LENGTH)
    return [slice(start, start + PART_LENGTH) for start in starts]
