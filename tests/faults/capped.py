"""Runs depbump under caps on memory and processor time, where the system has them.

FULL_AT is the size past which no file can grow. KILL_AT ends the process, with no chance to tidy up,
just before it puts in place a file whose path matches that pattern.
"""

import faulthandler
import os
import re
import signal
import sys

from depbump.cli.app import main

MEMORY, SECONDS = 1500 << 20, 30


def kill(event, arguments):
    if event == "os.rename" and re.search(os.environ["KILL_AT"], str(arguments[1]).replace(os.sep, "/")):
        os.kill(os.getpid(), 9)


if sys.platform == "linux":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS + 1))
    faulthandler.register(signal.SIGXCPU, sys.stderr or sys.stdout, chain=True)  # says where it was stuck
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if "FULL_AT" in os.environ:
        sys.dont_write_bytecode = True  # a .pyc would be cut short too, and break every later run
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(os.environ["FULL_AT"]),) * 2)
if "KILL_AT" in os.environ:
    sys.addaudithook(kill)
main()
