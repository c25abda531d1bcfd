"""The secret values of the configured addresses and logins, so that they can be masked by value.

The set belongs to the process: each registry client adds to it as it reads its settings.
"""

import base64
import contextlib
import re
from urllib.parse import quote, unquote

from depbump.system.console import LOGIN, without_logins

SHORTEST = 6
"""A shorter value would match ordinary text."""
MASK = "***"
_ADDRESS = re.compile(r"(?:[\w+.-]+://)?(?:([^/]*)@)?([^/?#]*)([^?#]*)\??([^#]*)")
_QUOTED_ADDRESS = re.compile(r"(?<=://)(?:[^/\s]{1,2000}@)?([^/?\s'\"]*+)([/?][^\s'\"]*+)?")
_USUAL_PART = re.compile(
    r"|v?\d{1,2}|\+?simple|pypi|python|npm|cargo|go|index|registry|api|artifactory|repository|repositories"
    r"|_?packag(es|ing)|projects|groups|public|whl|-"
)
_RANDOM = re.compile(r"(?=.*[\dA-Z]).{8,}|.{16,}")
_RANDOM_LABEL = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}\b", re.IGNORECASE)
_known: list[str] = []


def known() -> list[str]:
    """Return the secret values, the longest first."""
    return sorted(set(_known), key=lambda value: (-len(value), value))


def add(*values: str) -> None:
    """Remember secret values, also in the spellings that they have inside an address."""
    spellings = {one for value in map(str.strip, values) for one in (value, unquote(value), quote(value, ""))}
    _known.extend(one for one in spellings if len(one) >= SHORTEST and one not in _known)


def add_authorization(header: str) -> None:
    """Remember the token of an Authorization header, and the password inside a Basic one."""
    scheme, _, token = header.rpartition(" ")
    add(token)
    if scheme == "Basic":
        with contextlib.suppress(ValueError):
            add_login(*base64.b64decode(token).decode().partition(":")[::2])


def add_login(user: str, password: str) -> None:
    """Remember a password, and a user name that may itself be the token."""
    add(password, base64.b64encode(f"{user}:{password}".encode()).decode())
    if not password or (len(user) >= 16 and "@" not in user):
        add(user)


def add_address(url: str) -> None:
    """Remember each part of a registry's address that may be a token.

    Nothing marks a token in a path. A part that looks random is secret by itself. Any other unusual part
    is secret together with what stands before it, so that a plain word is not masked everywhere.
    """
    parts = _ADDRESS.match(url.strip())
    assert parts  # every group is optional
    login, host, path, query = (part or "" for part in parts.groups())
    if login:
        add_login(*map(unquote, login.partition(":")[::2]))
    add(*_RANDOM_LABEL.findall(host), *(pair.partition("=")[2] or pair for pair in query.split("&")))
    steps = path.split("/")
    for number, step in enumerate(steps[:20], 1):
        if not _USUAL_PART.fullmatch(step):
            add(step if _RANDOM.fullmatch(step) else host + "/".join(steps[:number]))


def mask(text: str) -> str:
    """Return the text with each known secret replaced."""
    for value in known():
        text = text.replace(value, MASK)
    return text


def shown(code: str) -> str:
    """Return the repo's code as a plan may quote it: without a registry's token or an address's login."""
    return without_logins(mask(code))


def split(code: str) -> list[str]:
    """Return the code in pieces, of which every second one is what `shown` would hide."""
    return re.split(f"({'|'.join([LOGIN.pattern, *map(re.escape, known())])})", code)


def mask_host(host: str) -> str:
    """Return a host's name without any label that looks like a token."""
    return _RANDOM_LABEL.sub(MASK, host)


def mask_addresses(text: str) -> str:
    """Return the text with each address cut down to its host, for quoting a line that nobody has parsed."""
    return _QUOTED_ADDRESS.sub(lambda found: mask_host(found[1]) + (f"/{MASK}" if found[2] else ""), text)
