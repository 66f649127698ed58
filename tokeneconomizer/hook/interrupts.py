"""Ending a handler early, so that the outcome is logged before the host kills the hook."""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`
import sys


class Interrupted(BaseException):
    """Not an Exception, so that no handler's own `except` can swallow it."""


class Interruptible:
    """Raises Interrupted in its block after some seconds, or when the host cancels the hook."""

    def __init__(self, seconds: float) -> None:
        self._seconds = max(seconds, 0.001)
        self._before: dict[int, object] = {}

    def __enter__(self) -> None:
        if sys.platform != "win32":
            for number in (_signal.SIGALRM, _signal.SIGTERM, _signal.SIGINT):
                self._before[number] = _signal.signal(number, self._interrupt)
            _signal.setitimer(_signal.ITIMER_REAL, self._seconds)

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            for number, handler in self._before.items():
                _signal.signal(number, handler)

    @staticmethod
    def _interrupt(number: int, _frame: object) -> None:
        raise Interrupted("deadline" if number == _signal.SIGALRM else "cancelled")
