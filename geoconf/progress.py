"""Progress reports and cancellation for long calls.

Each public call keeps its callback and its cancel event in a context variable while it runs, so
calls on different threads do not affect each other.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event

OnProgress = Callable[[str], object]


@dataclass(frozen=True)
class _Watcher:
    on_progress: OnProgress | None = None
    cancels: tuple[Event, ...] = ()


_UNWATCHED = _Watcher()
_watcher = ContextVar("watcher", default=_UNWATCHED)


@contextmanager
def watched(on_progress: OnProgress | None = None, cancel: Event | None = None) -> Iterator[None]:
    """Within this block, tell `on_progress` of each step, and raise `CancelledError` once `cancel` is set."""
    outer = _watcher.get()
    cancels = outer.cancels if cancel is None else (*outer.cancels, cancel)
    token = _watcher.set(_Watcher(on_progress or outer.on_progress, cancels))
    try:
        checkpoint()
        yield
    finally:
        _watcher.reset(token)


def thread_pool(size: int) -> ThreadPoolExecutor:
    """Return a thread pool whose workers share the current call's progress callback and cancel
    events.
    """
    return ThreadPoolExecutor(size, initializer=_watcher.set, initargs=(_watcher.get(),))


def report(activity: str) -> None:
    """Tell the progress callback which step starts now. Raises `CancelledError` if the call was
    cancelled.
    """
    checkpoint()
    on_progress = _watcher.get().on_progress
    if on_progress is not None:
        on_progress(activity)


def checkpoint() -> None:
    """Raise `CancelledError` if the call was cancelled. Long loops call this regularly."""
    if any(cancel.is_set() for cancel in _watcher.get().cancels):
        raise CancelledError
