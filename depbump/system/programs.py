"""Starts other programs. None of them gets the GitHub or model credentials."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from depbump.records.errors import DepbumpError

MOST_OUTPUT = 128 << 20
_OURS = re.compile(
    r"(GITHUB|GH)_\w*(TOKEN|PAT)|(ANTHROPIC|CLAUDE|INPUT|ACTIONS)_.*|DEPBUMP_\w*(TOKEN|KEY)|GITLAB_TOKEN"
    r"|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK|WEB_IDENTITY_TOKEN_FILE)"
    r"|GOOGLE_(APPLICATION_CREDENTIALS|GHA_CREDS_PATH)|CLOUDSDK_AUTH_.*"
    # Through these files a program could run its own code in a workflow's later steps, which hold the token.
    r"|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)"
    # A git hook sets these. They would turn git, run in a copy, on the user's own repository.
    r"|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)",
    re.IGNORECASE,
)


class Missing(DepbumpError):
    """The program is not installed."""


class TimedOut(DepbumpError):
    def __init__(self, program: str, seconds: float, output: bytes) -> None:
        super().__init__(f"{program} was stopped after {seconds:g} seconds.")
        self.output = output


def environment(extra: Mapping[str, str | None] = {}) -> dict[str, str]:
    """Return our own variables without the credentials, and with these changes. None removes one."""
    inherited = {name: value for name, value in os.environ.items() if not _OURS.fullmatch(name)}
    return {name: value for name, value in {**inherited, **extra}.items() if value is not None}


def find(program: str, cwd: str | Path, env: Mapping[str, str | None] = {}) -> str:
    """Return a program's full path, or raise `Missing`.

    A bare name is looked up on PATH alone: Windows would also try the repo's own folder.
    """
    if os.path.dirname(program):
        places = [os.path.join(cwd, program)]
    else:
        folders = (env.get("PATH") or os.environ.get("PATH", os.defpath)).split(os.pathsep)
        places = [os.path.join(folder, program) for folder in folders if os.path.isabs(folder)]
    endings = os.environ.get("PATHEXT", ".EXE").split(os.pathsep) if os.name == "nt" else []
    for path in (place + ending for place in places for ending in [*endings, ""]):
        if shutil.which(path):
            return os.path.abspath(path)
    raise Missing(f"{program} is not installed, or is not on PATH. Install it, and run this again.")


def shell(line: str) -> list[str]:
    """Return the words that run a line in the system's shell."""
    return [os.environ.get("COMSPEC", "cmd"), "/c", line] if os.name == "nt" else ["/bin/sh", "-c", line]


def windows_line(argv: Sequence[str]) -> str:
    """Return the command line for Windows, where cmd reads that of any batch file by its own rules."""
    program, interpreter = argv[0].lower(), f'"{os.environ.get("COMSPEC", "cmd")}" /d /s /c'
    if program.endswith("cmd.exe") and argv[1:-1] == ["/c"]:
        return f'{interpreter} "{argv[-1]}"'
    if not program.endswith((".cmd", ".bat")):
        return subprocess.list2cmdline(argv)
    if unsafe := next((word for word in argv if re.search(r'["%\r\n]|\\$', word)), None):
        raise DepbumpError(f"Windows cannot hand {unsafe!r} to {argv[0]} as mere text. Do this step by hand.")
    return f'''{interpreter} ""{'" "'.join(argv)}""'''


def run(
    argv: Sequence[str],
    cwd: str | Path,
    env: Mapping[str, str | None] = {},
    timeout: float | None = None,
    input: bytes = b"",
) -> "subprocess.CompletedProcess[bytes]":
    """Run a program with no shell, and capture its output. Raises `Missing` or `TimedOut`.

    The programs that it started are ended with it, so none of them writes afterwards or holds a port.
    """
    words = [find(argv[0], cwd, env), *argv[1:]]
    # A pipe would stay open for as long as a server that a check leaves behind.
    with TemporaryFile() as output, TemporaryFile() as errors, TemporaryFile() as given:
        given.write(input)
        given.seek(0)
        process = subprocess.Popen(
            windows_line(words) if os.name == "nt" else words,
            cwd=cwd,
            env=environment(env),
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired as error:
            raise TimedOut(os.path.basename(argv[0]), error.timeout, _tail(output) + _tail(errors)) from None
        finally:
            _end(process)
        return subprocess.CompletedProcess(list(argv), status, _tail(output), _tail(errors))


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - MOST_OUTPUT, 0))
    return file.read(MOST_OUTPUT)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a program and its children. Windows can find those only while it lives."""
    with contextlib.suppress(OSError, Missing):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run([find("taskkill", "."), "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()
