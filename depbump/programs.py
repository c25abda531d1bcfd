"""The one way to start another program. None gets the GitHub or model credentials."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from depbump.errors import DepbumpError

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


def environment(extra: Mapping[str, str] = {}) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _OURS.fullmatch(name)} | dict(extra)


def find(program: str, cwd: str | Path, env: Mapping[str, str] = {}) -> str:
    """A bare name is looked up on PATH alone: Windows would also try the repo's own folder."""
    if os.path.dirname(program):
        places = [os.path.join(cwd, program)]
    else:
        folders = env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
        places = [os.path.join(folder, program) for folder in folders if os.path.isabs(folder)]
    endings = os.environ.get("PATHEXT", ".EXE").split(os.pathsep) if os.name == "nt" else []
    for path in (place + ending for place in places for ending in [*endings, ""]):
        if shutil.which(path):
            return os.path.abspath(path)
    raise Missing(f"{program} is not installed, or is not on PATH. Install it, and run this again.")


def run(
    argv: Sequence[str],
    cwd: str | Path,
    env: Mapping[str, str] = {},
    timeout: float | None = None,
    input: bytes | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Runs it with no shell and captures its output. Raises `Missing` or `TimedOut`, never for its status.

    On a timeout or Ctrl-C the programs that it started are ended too, so none of them writes afterwards.
    """
    with subprocess.Popen(
        [find(argv[0], cwd, env), *argv[1:]],
        cwd=cwd,
        env=environment(env),
        stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(input, timeout)
        except BaseException as error:
            _end(process.pid)
            if isinstance(error, subprocess.TimeoutExpired):
                said = (error.stdout or b"") + (error.stderr or b"")
                raise TimedOut(os.path.basename(argv[0]), error.timeout, said) from None
            raise
    return subprocess.CompletedProcess(list(argv), process.returncode, output, errors)


def _end(leader: int) -> None:
    with contextlib.suppress(OSError):
        if os.name == "nt":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)
