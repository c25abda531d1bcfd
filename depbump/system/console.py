"""Standard error: messages and live progress."""

import contextlib
import os
import re
import shutil
import sys
import threading

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028\u2029]")
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|#(?=#\[)", re.MULTILINE)
LOGIN = re.compile(r"(?<=://)[^/\s]{1,2000}@")


def without_logins(text: str) -> str:
    """Hide the user and password of each address in a text."""
    return LOGIN.sub("***@", text)


def printable(text: str) -> str:
    """Return a stranger's text so that it cannot steer a terminal or a workflow's runner."""
    if text.isprintable() and "::" not in text and "##[" not in text:
        return text  # nearly all is, and the patterns take ten times as long
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0]} ", _CONTROLS.sub("", text))


def say(message: str) -> None:
    """Print a message on standard error. A closed stream is ignored, as it must not cost the result."""
    with contextlib.suppress(OSError):
        print(printable(message), file=sys.stderr, flush=True)


class Progress:
    """One line that is redrawn as jobs end, on a terminal only."""

    def __init__(self, activity: str, total: int) -> None:
        self.activity, self.total, self.done = activity, total, 0
        self.live = (
            sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        self.lock = threading.Lock()

    def __enter__(self) -> "Progress":
        self._draw(f"{self.activity} 0/{self.total}")
        return self

    def advance(self, note: str) -> None:
        with self.lock:
            self.done += 1
            self._draw(f"{self.activity} {self.done}/{self.total}  {note}")

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if self.live:
            line = printable(text).replace("\n", " ")[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
