"""Spreads a job that is pure computation over the machine's cores, a few calls at a time.

Threads share one core and each call holds syntax trees, so the rest go to forked copies of this process.
"""

import contextlib
import os
import pickle
import signal
import socket
import sys
import threading
import time
from bisect import insort
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import Any, BinaryIO, Generic, NoReturn, TypeVar, cast

from depbump.records.errors import DepbumpError, Unreachable
from depbump.system import tuning

T = TypeVar("T")
MOST_PROCESSES = 4
SEATS = 2
"""Calls under way in each process: one computes while another waits for a part of an archive."""
THREAD_EXIT_SECONDS = 2
HERE = 0


def available() -> int:
    """Return how many processes to use. It is 1 outside Linux, where libraries do not survive a fork."""
    return min(len(os.sched_getaffinity(0)), MOST_PROCESSES) if sys.platform == "linux" else 1


def _ended_threads_are_gone() -> bool:
    """Wait until the system has no thread that Python has joined, and return whether that came about.

    Such a thread still runs its libraries' clean-up. A fork while it holds OpenSSL's lock would leave that
    lock taken for ever in the child.
    """
    deadline = time.monotonic() + THREAD_EXIT_SECONDS
    with contextlib.suppress(OSError):
        while time.monotonic() < deadline:
            if len(os.listdir("/proc/self/task")) <= len(sys._current_frames()):
                return True
            time.sleep(0.001)
    return False


class _Call:
    process: int
    line: BinaryIO | None

    def __init__(self, age: int, topic: Hashable) -> None:
        self.age, self.topic, self.is_seated = age, topic, threading.Event()


class ProcessPool(Generic[T]):
    """Runs one function in forked processes. Its arguments and results must pickle.

    Make it while no other thread runs. Unlike `ProcessPoolExecutor`, each process takes two calls at once,
    this one works too, and a process that dies costs only its own calls.
    """

    def __init__(self, job: Callable[..., T], processes: int) -> None:
        self.job = job
        self._free: dict[int, list[BinaryIO | None]] = {HERE: [None] * SEATS}
        """By process id: the line to each idle seat."""
        self._homes: dict[Hashable, int] = {}
        self._ages: dict[Hashable, int] = {}
        self._waiting: list[_Call] = []
        """The oldest topic first."""
        self._busy: Counter[int] = Counter()
        self._lock = threading.Lock()
        tuning.expect_long_jobs()
        tuning.prepare_to_fork()
        for _ in range(processes - 1 if processes > 1 and _ended_threads_are_gone() else 0):
            self._fork()

    def __enter__(self) -> "ProcessPool[T]":
        return self

    def __call__(self, topic: Hashable, *arguments: Any) -> T:
        """Run the function. Calls on one `topic` share what a process has read, so they are kept together."""
        with self._lock:
            call = _Call(self._ages.setdefault(topic, len(self._ages)), topic)
            insort(self._waiting, call, key=attrgetter("age"))
            self._seat_waiting()
        call.is_seated.wait()
        process, line = call.process, call.line
        try:
            return self._ask(line, arguments) if line else self._run(arguments)
        finally:
            with self._lock:
                self._busy[process] -= 1
                if line and line.closed:
                    self._free[process] = []
                elif process in self._free:
                    self._free[process].append(line)
                self._seat_waiting()

    def _seat_waiting(self) -> None:
        """Give the free seats to the oldest topics. One leaves its process only for an idle one."""
        for call in self._waiting[:]:
            home = self._homes.get(call.topic)
            self._seat(call, self._free if home is None else [home])
        for call in self._waiting[:]:
            self._seat(call, [process for process in self._free if not self._busy[process]])

    def _seat(self, call: _Call, processes: Iterable[int]) -> None:
        """Seat a call in the least busy of these processes, if any has room."""
        if not (free := [process for process in processes if self._free.get(process)]):
            return
        process = min(free, key=lambda one: (self._busy[one], -one))
        self._waiting.remove(call)
        self._homes[call.topic] = call.process = process
        self._busy[process] += 1
        call.line = self._free[process].pop()
        call.is_seated.set()

    def __exit__(self, *_: object) -> None:
        for process in self._free.keys() - {HERE}:
            os.kill(process, signal.SIGTERM)
            os.waitpid(process, 0)
        self._free = {HERE: [None] * SEATS}

    def _run(self, arguments: tuple[Any, ...]) -> T:
        result = self.job(*arguments)
        tuning.give_back()
        return result

    def _ask(self, line: BinaryIO, arguments: tuple[Any, ...]) -> T:
        try:
            _send(line, arguments)
            result, failure = pickle.load(line)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                line.close()
            raise Unreachable("The process that read it ended early, perhaps for lack of memory.") from None
        if failure:
            raise failure
        return cast(T, result)

    def _fork(self) -> None:
        ours, theirs = zip(*(socket.socketpair() for _ in range(SEATS)), strict=True)
        try:
            process = os.fork()
        except OSError:
            return  # the other processes do its share
        for end in theirs if process else ours:
            end.close()
        if not process:
            self._serve(theirs)
        self._free[process] = [_line(end) for end in ours]

    def _serve(self, ends: tuple[socket.socket, ...]) -> NoReturn:
        def seat(line: BinaryIO) -> None:
            try:
                while True:
                    _send(line, self._attempt(pickle.load(line)))
            finally:
                os._exit(0)  # the parent has gone

        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for end in ends:
            threading.Thread(target=seat, args=[_line(end)]).start()
        while True:
            signal.pause()

    def _attempt(self, arguments: tuple[Any, ...]) -> tuple[T | None, Exception | None]:
        try:
            return self._run(arguments), None
        except Exception as error:  # not every kind pickles
            is_known = isinstance(error, DepbumpError)
            return None, Unreachable(str(error)) if is_known else RuntimeError(repr(error))


def _line(end: socket.socket) -> BinaryIO:
    return cast(BinaryIO, end.makefile("rwb"))


def _send(line: BinaryIO, message: Any) -> None:
    line.write(pickle.dumps(message))
    line.flush()
