"""A limit on processor time that can interrupt SymPy, in any thread."""

import ctypes
import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from symprior import limits
from symprior.errors import UnsupportedError

P = ParamSpec("P")
T = TypeVar("T")
_POLL_SECONDS = 0.05


class TooLarge(Exception):
    """A step would be too costly to be worth starting."""


class _Expired(BaseException):
    """Not an Exception, so that no library's `except Exception` swallows it."""


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """Return `work()`, or None if it gives up or uses more than `seconds` of processor time."""
    worker, finished = ctypes.c_ulong(threading.get_ident()), threading.Event()
    end, turn, running = time.process_time() + seconds, threading.Lock(), [True]

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            with turn:
                if running and time.process_time() > end:
                    # A signal would reach only the main thread, and none exists on Windows.
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_Expired))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        try:
            return work()
        finally:
            with turn:
                running.clear()
    except (_Expired, TooLarge, RecursionError):
        return None
    finally:
        running.clear()
        finished.set()
        watcher.join()


def bounded(function: Callable[P, T]) -> Callable[P, T]:
    """Make a symbolic step fail clearly where size estimates have not foreseen its cost."""

    @wraps(function)
    def guarded(*arguments: P.args, **options: P.kwargs) -> T:
        done = within(limits.DERIVATION_SECONDS, lambda: [function(*arguments, **options)])
        if done is None:
            raise UnsupportedError(
                f"the algebra is too deep, or takes over {limits.DERIVATION_SECONDS} seconds, the"
                " limit; simplify the model's expressions"
            )
        return done[0]

    return guarded
