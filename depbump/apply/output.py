"""What a program printed, made fit for a plan that is posted in public."""

import os
import re
import shlex

from depbump.api.editing import Command
from depbump.system.console import printable, without_logins
from depbump.system.programs import shell

MOST_LINES = 30
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SECRET_NAME = re.compile(r"TOKEN|PASSWORD|PASSWD|SECRET|CREDENTIAL|_KEY\b|_AUTH\b", re.IGNORECASE)
_FOREIGN_FRAME = re.compile(r"\s*(File|at) .*(site-packages|node_modules|node:|<frozen)")
_FILLER = re.compile(r"[\s=_-]*|\s*Traceback \(most recent call last\):")
_TELLING = re.compile(
    r"error|exception|fail|panic|not ok|cannot|^E  |^> |^\s*File \"|^\S{1,200}:\d+", re.IGNORECASE
)
_OUTAGE = re.compile(
    r"\bE(CONN(REFUSED|RESET)|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b|socket hang up|dial tcp"
    r"|connection ?(refused|reset|aborted|closed|error)|(request|operation|read|connection) timed out"
    r"|network is unreachable|spurious network error|resolve host|name resolution|dns error"
    r"|max retries exceeded|too many requests|bad gateway|service unavailable|gateway time-?out",
    re.IGNORECASE,
)


def tells_of_outage(output: str) -> bool:
    return bool(_OUTAGE.search(output))


def label(command: Command) -> str:
    is_shell = command.argv[:-1] == shell("")[:-1]
    line = (
        command.argv[-1] if is_shell else shlex.join([os.path.basename(command.argv[0]), *command.argv[1:]])
    )
    return readable(line) + (f" (in {command.folder})" if command.folder else "")


def readable(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    return printable(without_logins(_COLOUR.sub("", text))).strip()


def essence(output: str) -> str:
    """The lines that matter: the first that tell of a failure, and the end, where tools sum up."""
    lines = [line.rstrip()[:300] for line in output.splitlines() if not _FILLER.fullmatch(line)]
    if len(lines) > MOST_LINES:
        ending = MOST_LINES // 3
        telling = [
            one
            for one in dict.fromkeys(lines[:-ending])
            if _TELLING.search(one) and not _FOREIGN_FRAME.match(one)
        ]
        lines = [*telling[: MOST_LINES - ending - 1], "...", *lines[-ending:]]
    return "\n".join(lines)
