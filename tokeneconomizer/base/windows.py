"""What only Windows' own API can do. ctypes is slow to import, so import this where it is used."""

import ctypes
import struct
import sys
from ctypes import byref, c_int, c_size_t, c_void_p, c_wchar_p, sizeof, wintypes
from typing import Any

assert sys.platform == "win32"

_IS_64_BITS = sys.maxsize > 2**32
_QUERY_AND_READ = 0x1000 | 0x10  # PROCESS_QUERY_LIMITED_INFORMATION and PROCESS_VM_READ
# The offsets of PEB.ProcessParameters, and of CommandLine in those, as winternl.h has them.
_PARAMETERS, _COMMAND_LINE = 0x20, 0x70
_THIS_PROCESS = _WAIT_FOR_CALLBACKS = c_void_p(-1)

# Not `ctypes.windll`, whose declarations are shared with every other package.
_kernel = ctypes.WinDLL("kernel32")
_kernel.OpenProcess.restype = c_void_p


class _MemoryCounters(ctypes.Structure):
    _fields_ = (("header", wintypes.DWORD * 2), ("sizes", c_size_t * 8))


def command_line(process: int) -> list[str] | None:
    """The words of a process's command line, or None if it is gone or may not be read."""
    handle = c_void_p(_kernel.OpenProcess(_QUERY_AND_READ, False, process) if _IS_64_BITS else 0)
    if not handle:
        return None

    def read(address: int, layout: str) -> tuple[Any, ...]:
        data = ctypes.create_string_buffer(struct.calcsize(layout))
        if not _kernel.ReadProcessMemory(
            handle, c_void_p(address), data, c_size_t(len(data)), None
        ):
            raise OSError
        return struct.unpack(layout, data.raw)

    try:
        basics = (c_size_t * 6)()  # PROCESS_BASIC_INFORMATION, whose second field is the PEB
        ctypes.WinDLL("ntdll").NtQueryInformationProcess(handle, 0, basics, sizeof(basics), None)
        [parameters] = read(basics[1] + _PARAMETERS, "P")
        size, _, text = read(parameters + _COMMAND_LINE, "HHP")
        [line] = read(text, f"{size}s")
    except OSError:
        return None
    finally:
        _kernel.CloseHandle(handle)
    return _split(line.decode("utf-16-le", "surrogatepass")) if line else None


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
    _kernel.K32GetProcessMemoryInfo(_THIS_PROCESS, byref(counters), sizeof(counters))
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
        if not _IS_64_BITS or not _kernel.CreateTimerQueueTimer(
            byref(self._timer), None, deliver, c_void_p(number), interval, interval, 0
        ):
            raise OSError("Windows gives this Python no timer")

    def stop(self) -> None:
        _kernel.DeleteTimerQueueTimer(None, self._timer, _WAIT_FOR_CALLBACKS)
