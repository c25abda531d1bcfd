"""Masks secrets by their values, since no list of names knows what a project calls them."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from depbump.system import secrets
from depbump.system.files import decode
from depbump.system.secrets import MASK

SHORTEST = 6
"""A shorter value would match ordinary words and numbers. Under a telling name, four characters suffice."""
FRAGMENT = 8
"""This many characters of a token are masked wherever they stand, as tools cut and wrap long values."""
LARGEST_SETTINGS = 256 << 10

_PUBLIC_NAME = re.compile(
    r"(OLD)?PWD|_|SHELL|TERM\w*|COLORTERM|LANG(UAGE)?|LC_\w+|TZ|USER(NAME)?|LOGNAME|EDITOR|VISUAL|PAGER|OS"
    r"|PATHEXT|(NODE|APP|FLASK|DJANGO)_ENV|DJANGO_SETTINGS_MODULE|DEBIAN_FRONTEND|PYTEST_\w+|npm_lifecycle_\w+"
    r"|(GITHUB|RUNNER|DEPBUMP)_(?!\w*(TOKEN|KEY|PAT|URL)$)\w+|\w+_VERSION"
)
_PLAIN_WORDS = frozenset(
    "default development disabled enabled localhost production staging testing warning".split()
)
_SECRET_NAME = re.compile(r"token|pass(word|wd|phrase)|pwd|secret|credential|key\b|auth|\bpin\b|_pin\b", re.I)
_DOTENV = re.compile(r"\.env(rc|\..*)?|.*\.env|\.flaskenv|\.dev\.vars")
_ASSIGNMENT = re.compile(
    r"""([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"((?>(?:[^"\\]|\\.)*))"|'([^']*+)'|((?:(?! #).)*))"""
)
_ADDRESS = re.compile(r"\w://([^/\s?#]*@)?[^/\s?#]*(\S*)")
_WORD = re.compile(rf"[A-Za-z0-9_+=-]{{{FRAGMENT},}}")
_USUAL_IN_ADDRESSES = re.compile(r"(?i)[a-z]{1,11}([._-][a-z]{1,11})*|[\d.]{1,7}")

_learned: set[str] = set()


def hide(values: Iterable[str]) -> None:
    """Mask these values from now on."""
    _learned.update(value for value in values if len(value) >= 4)


def hide_settings(paths: Iterable[Path], *, private: Iterable[Path] = ()) -> None:
    """Mask each value of the dotenv files among `paths`, and what looks secret in the `private` files."""
    for path in paths:
        if _DOTENV.fullmatch(path.name):
            hide(value for name, value in _assignments(path) if _may_be_secret(name, value))
    for path in (path for path in private if "lock" not in path.name):  # a lock is full of public hashes
        for name, value in _assignments(path):
            if _SECRET_NAME.search(name) and _may_be_secret(name, value):
                hide([value])
            hide(_parts_of_addresses(value))
            hide(filter(_is_random, _WORD.findall(value)))


def masked(text: str) -> str:
    """Return the text without any variable's value, a registry's secret, or what `hide` was given."""
    variables = (value for name, value in os.environ.items() if _may_be_secret(name, value))
    values, fragments = _spellings(frozenset((*variables, *_learned, *secrets.known())))
    for value in values:
        if value in text:
            # A short value inside a longer word is there by chance.
            pattern = re.escape(value) if len(value) >= 12 else rf"(?<![^\W_]){re.escape(value)}(?![^\W_])"
            text = re.sub(pattern, MASK, text)

    def without_fragments(word: re.Match[str]) -> str:
        return word[0] if fragments.isdisjoint(_fragments(word[0])) else MASK

    return _WORD.sub(without_fragments, text) if fragments else text


def _assignments(path: Path) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= LARGEST_SETTINGS:
            for name, double, single, bare in _ASSIGNMENT.findall(decode(path.read_bytes())):
                yield name, double.replace("\\n", "\n").replace('\\"', '"') or single or bare.strip()


def _may_be_secret(name: str, value: str) -> bool:
    if _PUBLIC_NAME.fullmatch(name) or value.lower() in (*_PLAIN_WORDS, "true", "false", "none", "null"):
        return False
    if len(value) < (4 if _SECRET_NAME.search(name) else SHORTEST):
        return False
    return not any(os.path.isabs(part) and os.path.exists(part) for part in value.split(os.pathsep))


@lru_cache(maxsize=2)
def _spellings(values: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Return how the secrets may be printed, longest first, and the fragments of their tokens."""
    whole = {part for secret in values for part in (secret, *_parts(secret))}
    spellings = set(whole)
    for value in whole:
        data = value.encode(errors="surrogateescape")
        spellings |= {quote(data, safe=""), json.dumps(value)[1:-1], repr(value)[1:-1]}
        spellings.add(base64.b64encode(data).decode().rstrip("="))
    tokens = (word for value in whole for word in _WORD.findall(value) if _is_random(word))
    fragments = frozenset(fragment for token in tokens for fragment in _fragments(token))
    return sorted(spellings, key=lambda value: (-len(value), value)), fragments


def _parts(value: str) -> Iterator[str]:
    """Yield what a program may print of a value that has a structure: lines, fields, parts of addresses."""
    yield from _parts_of_addresses(value)
    if "\n" in value:
        yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 12)
    for name, field in re.findall(r"""([\w-]{1,100})["']?\s?[=:]\s?["']?([^\s"';,&]{4,})""", value):
        if _SECRET_NAME.search(name):
            yield field


def _parts_of_addresses(text: str) -> Iterator[str]:
    for login, rest in _ADDRESS.findall(text):
        user, _, password = login.removesuffix("@").partition(":")
        tokens = [word for word in re.split(r"[/?&=#;]", rest) if len(word) >= SHORTEST]
        parts = [password or user, *(word for word in tokens if not _USUAL_IN_ADDRESSES.fullmatch(word))]
        parts += re.findall(r"[?&;][^=&;]+=([^&;#]{6,})", rest)
        if password:
            parts.append(f"{user}:{password}")  # as in a header of basic authentication
        yield from (spelling for part in parts if len(part) >= 4 for spelling in (part, unquote(part)))


def _is_random(word: str) -> bool:
    """Return whether the word looks generated: it is long, and changes often between kinds of characters."""
    return len(word) >= 16 and len(re.findall(r"\d+|[A-Z][a-z]+|[A-Z]+|[a-z]+", word)) * 4 > len(word)


def _fragments(word: str) -> Iterator[str]:
    return (word[start : start + FRAGMENT] for start in range(len(word) - FRAGMENT + 1))
