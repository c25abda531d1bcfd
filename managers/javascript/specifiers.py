"""What the text beside a dependency's name asks for."""

import base64
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..common.shapes import string
from .versions import spans

_NAME = re.compile(r"(@[\w.~!*'()-]+/[\w.~!*'()-]+|[A-Za-z0-9~][\w.~!*'()-]*)", re.ASCII)
_EXACT = re.compile(r"=? ?v?(\d+\.\d+\.\d+(?:-[\w.-]+)?)(?:\+[\w.-]+)?", re.ASCII)
_INTEGRITY = re.compile(r"\b(sha1|sha256|sha384|sha512)-((?>(?:[A-Za-z0-9+/]{4})+)[A-Za-z0-9+/]{2,3})=")
_ELSEWHERE = {
    r"workspace:": "a workspace member",
    r"(file|link|portal):|\.{1,2}([/\\]|$)|~?/|[A-Za-z]:[/\\]|[^:]*\.(tgz|tar|tar\.gz)$": "a path dependency",
    r"git[+:@]|(github|gitlab|bitbucket|gist|ssh):|[\w.-]+/[\w.-]+(#|$)|.*\.git(#|$)": "a git dependency",
    r"https?:": "a URL dependency",
    r"jsr:": "a JSR package",
    r"catalog:": "its catalog has no entry for it",
}


class Specifier(NamedTuple):
    name: str
    """The registry's name for the package."""
    range: str = ""
    tag: str = ""
    elsewhere: str = ""
    """Why it is not a package of the registry."""
    patched: bool = False

    @property
    def pin(self) -> str | None:
        return exact(self.range)


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def exact(text: str) -> str | None:
    match = _EXACT.fullmatch(text)
    return match[1] if match else None


def integrity_hashes(integrity: Any) -> list[str]:
    """Return the hashes of an `integrity` value, each as `algorithm:hex`."""
    return [
        f"{algorithm}:{base64.b64decode(value + '==').hex()}"
        for algorithm, value in _INTEGRITY.findall(string(integrity))
    ]


def split(descriptor: str) -> tuple[str, str]:
    """Split `name@rest`, where the name may have a scope."""
    name, _, rest = descriptor[1:].partition("@")
    return descriptor[:1] + name, rest


def parse(key: str, text: str) -> Specifier:
    name, text = key, text.strip()
    if patched := text.startswith("patch:"):
        name, text = split(unquote(text.removeprefix("patch:").partition("#")[0]))
    if text.startswith("npm:"):
        text = text.removeprefix("npm:")
        if "@" in text or spans(text) is None:
            name, text = split(text)
    if not is_name(name):
        return Specifier(key, elsewhere="not a valid package name")
    if spans(text) is not None:
        return Specifier(name, text, patched=patched)
    for pattern, reason in _ELSEWHERE.items():
        if re.match(pattern, text):
            return Specifier(name, elsewhere=reason)
    if re.fullmatch(r"[A-Za-z][\w.-]*", text):
        return Specifier(name, tag=text, patched=patched)
    return Specifier(name, elsewhere="its version is not a range, a tag or a known protocol")
