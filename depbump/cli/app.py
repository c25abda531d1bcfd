"""The command line. Only the module of the command that runs is imported."""

import argparse
import contextlib
import os
import sys
from importlib import import_module
from typing import NoReturn

from depbump import __version__
from depbump.records.errors import DepbumpError
from depbump.system.tuning import tune_interpreter

COMMANDS = {
    "plan": "write the migration plan for what is outdated (the default)",
    "explain": "print all that the plan knows of one upgrade",
    "accept": "record in the config that a note or a finding is no obstacle",
    "deps": "list direct dependencies, from files alone",
    "outdated": "list what is behind",
    "research": "gather one upgrade's release notes, with no repo",
    "review": "plan the upgrades that a branch makes",
    "upgrade": "plan, run the project's checks, and apply all that ends as safe",
    "apply": "carry out the safe upgrades, or those named",
    "verify": "try upgrades against the project's own checks, in a throwaway copy",
    "clean": "list what the repo no longer needs, and remove it on request",
    "publish": "post the last plan to GitHub",
    "init": "write the config and the workflow",
    "cache": "show or clear the cache",
}


def run(argv: list[str]) -> int:
    if is_implied := not argv or argv[0] not in (*COMMANDS, "-h", "--help", "--version"):
        argv = ["plan", *argv]
    parser = argparse.ArgumentParser(
        prog="depbump",
        description="Turns outdated dependencies into a migration plan: what is safe and what breaks.",
        epilog="`depbump [PATH]` is short for `depbump plan [PATH]`. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"depbump {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in argv[:1] if argv[0] in COMMANDS else COMMANDS:
        summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == argv[0]:
            module = import_module(f"depbump.cli.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        if is_implied and not os.path.exists(arguments.path):
            raise DepbumpError(_neither(arguments.path))
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except DepbumpError as error:
        return _complain(str(error), error.status)
    except BrokenPipeError:
        return 141
    except OSError as error:
        subject = error.filename2 or error.filename or "The output"
        return _complain(f"{subject}: {error.strerror}. Check its permissions and the free space.", 2)
    except MemoryError:
        return _complain("There is not enough memory. Take fewer packages at a time, with --only.", 3)
    except KeyboardInterrupt:
        return _complain("interrupted", 130)


def _neither(word: str) -> str:
    if word in COMMANDS:
        return f"The command comes first: `depbump {word}`, then its options."
    return (
        f"{word} is not a folder, nor a command. Give the folder of a repo, or one of: {', '.join(COMMANDS)}."
    )


def _complain(message: str, status: int) -> int:
    from depbump.system.console import say

    say(f"depbump: {message}")
    return status


def main() -> NoReturn:
    tune_interpreter()
    for name in "stdout", "stderr":
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115
        stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
        setattr(sys, name, stream)
    try:
        status = run(sys.argv[1:])
    except Exception:  # a bug; Python's own status for that would read as "--fail-on met"
        sys.excepthook(*sys.exc_info())
        status = 3
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # freeing every tree one by one would take longer than a warm run
