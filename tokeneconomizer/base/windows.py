"""What only Windows' own API can do. ctypes is slow to import, so import this where it is used."""

import ctypes
import sys
from ctypes import byref, c_int, c_void_p, c_wchar_p, wintypes

assert sys.platform == "win32"

_QUERY_LIMITED_INFORMATION = 0x1000
_COMMAND_LINE_INFORMATION = 60
_COMMAND_LINE_BYTES = 2**16 + 64  # the longest line, and its header
_THIS_PROCESS = _WAIT_FOR_CALLBACKS = c_void_p(-1)

# Not `ctypes.windll`, whose declarations are shared with every other package.
_kernel = ctypes.WinDLL("kernel32")
_kernel.OpenProcess.restype = c_void_p


class _UnicodeString(ctypes.Structure):
    _fields_ = (("size", wintypes.USHORT), ("room", wintypes.USHORT), ("text", c_void_p))


class _MemoryCounters(ctypes.Structure):
    _fields_ = (("header", wintypes.DWORD * 2), ("sizes", ctypes.c_size_t * 8))


def command_line(process: int) -> list[str] | None:
    """The words of a process's command line, or None if it is gone or may not be asked."""
    handle = c_void_p(_kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, process))
    if not handle:
        return None
    answer = ctypes.create_string_buffer(_COMMAND_LINE_BYTES)
    failed = ctypes.WinDLL("ntdll").NtQueryInformationProcess(
        handle, _COMMAND_LINE_INFORMATION, answer, len(answer), byref(wintypes.ULONG())
    )
    _kernel.CloseHandle(handle)
    line = _UnicodeString.from_buffer(answer)
    return None if failed or not line.size else _split(ctypes.wstring_at(line.text, line.size // 2))


def _split(line: str) -> list[str] | None:
    split, count = ctypes.WinDLL("shell32").CommandLineToArgvW, c_int()
    split.restype = ctypes.POINTER(c_wchar_p)
    if not (words := split(line, byref(count))):
        return None
    try:
        return list(words[: count.value])
    finally:
        _kernel.LocalFree(words)


def peak_memory() -> int:
    """The most bytes that this process has had in memory."""
    counters = _MemoryCounters()
    _kernel.K32GetProcessMemoryInfo(_THIS_PROCESS, byref(counters), ctypes.sizeof(counters))
    return int(counters.sizes[0])


class RepeatingSignal:
    """Runs the Python handler of a signal at intervals, until `stop`. Windows has no `setitimer`.

    A thread could not do this, since a regular expression holds the GIL while it runs. So the
    system calls the interpreter's own function for it, which needs no GIL.
    """

    def __init__(self, number: int, seconds: float) -> None:
        self._timer, interval = c_void_p(), max(round(seconds * 1000), 1)
        deliver = ctypes.pythonapi.PyErr_SetInterruptEx
        # On 32 bits, that function and a timer's callback differ in how they are called.
        if sys.maxsize < 2**32 or not _kernel.CreateTimerQueueTimer(
            byref(self._timer), None, deliver, c_void_p(number), interval, interval, 0
        ):
            raise OSError("Windows gives this Python no timer")

    def stop(self) -> None:
        _kernel.DeleteTimerQueueTimer(None, self._timer, _WAIT_FOR_CALLBACKS)
