"""Has the process resolve each host once. httpx does so for every connection, and has no setting for it.

Resolvers drop some of a burst of queries, and each loss costs five seconds.
"""

import functools
import socket
from typing import Any

from depbump.system.workers import Once


@functools.cache
def remember() -> None:
    ask, answers = socket.getaddrinfo, Once()

    def getaddrinfo(*question: Any, **options: Any) -> Any:
        try:
            return answers(repr((question, options)), lambda: ask(*question, **options))
        except OSError:
            return ask(*question, **options)  # a failure may pass

    socket.getaddrinfo = getaddrinfo
