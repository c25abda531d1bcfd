"""Failures that the user is told about in one line, with no traceback."""


class DepbumpError(Exception):
    """Bad usage or bad input. The message names the cause and ends with the next step."""

    status = 2


class Unreadable(DepbumpError):
    """A file of the repo or of an archive cannot be read or understood."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path, self.reason = path, reason


class Unreachable(DepbumpError):
    """A service could not be asked, or its answer cannot be used. Never cached, never read as "nothing"."""

    status = 3


class Refused(Unreachable):
    """A link or an answer broke a trust rule or a limit."""


class Unlisted(Unreachable):
    """The registry answered, and has no such release. Asking again would not help."""


class Rejected(Unreachable):
    """A server answered with an error status."""

    def __init__(self, message: str, code: int, headers: dict[str, str]) -> None:
        super().__init__(message)
        self.code, self.headers = code, headers
