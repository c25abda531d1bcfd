"""Every change that depbump makes to the whole process, for speed or memory. None affects a result."""

import contextlib
import functools
import gc
import os
import sys
from collections.abc import Iterator
from typing import Any

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SLACK = 20 << 20
_resident = 100 << 20


def tune_interpreter() -> None:
    """Set the cycle collector and the switch between threads for a run of the command."""
    gc.set_threshold(1_500_000, 10, 50)  # syntax trees are many small objects that live long
    sys.setswitchinterval(0.05)  # a look-up's jobs are short, and end sooner one after another


def expect_long_jobs() -> None:
    """Switch threads often. A download waits that long for each packet while another thread computes."""
    sys.setswitchinterval(0.001)


def share_one_heap() -> None:
    """Make all threads allocate from one heap, and keep archives and other large buffers out of it.

    glibc gives each thread its own, where freed trees lie unused. That doubles the memory in all.
    """
    _tell_allocator("mallopt", _M_MMAP_THRESHOLD, 1100 << 10)  # just above a chunk of a gzip file
    _tell_allocator("mallopt", _M_TRIM_THRESHOLD, 2 << 20)
    _tell_allocator("mallopt", _M_ARENA_MAX, 1)


def prepare_to_fork() -> None:
    """Leave few pages for a fork to copy: free ones are given back, and the collector skips the rest."""
    _tell_allocator("malloc_trim", 0)
    keep_forever()


def give_back() -> None:
    """Return the heap's free pages to the system, if the process has grown much since it last did.

    glibc keeps those that lie below any that is in use, so each process would stay at its own peak.
    """
    global _resident
    if _resident_bytes() > _resident + _SLACK:
        _tell_allocator("malloc_trim", 0)
        _resident = _resident_bytes()


def _resident_bytes() -> int:
    with contextlib.suppress(OSError), open("/proc/self/statm", "rb") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def keep_forever() -> None:
    """Tell the cycle collector that all objects made so far stay for the whole run."""
    gc.freeze()


def collect_recent() -> None:
    """Free the cycles among recent objects, without visiting the oldest."""
    gc.collect(1)


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """Pause the cycle collector for work that makes many objects and leaves no cycles as garbage.

    Where threads overlap, the first to have begun ends the pause.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@functools.cache
def resolve_each_host_once() -> None:
    """Make the process remember the addresses of hosts.

    httpx resolves a name for every connection, and has no setting for that. Resolvers drop some of a burst
    of queries, and each loss costs five seconds.
    """
    import socket

    from depbump.system.workers import Once

    ask, answers = socket.getaddrinfo, Once()

    def getaddrinfo(*question: Any, **options: Any) -> Any:
        try:
            return answers(repr((question, options)), lambda: ask(*question, **options))
        except OSError:
            return ask(*question, **options)  # a failure may pass

    socket.getaddrinfo = getaddrinfo


def _tell_allocator(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(OSError, AttributeError):  # another C library
            getattr(ctypes.CDLL(None), function)(*arguments)
