"""Where each package manager keeps its index settings: the user's own, and a repo's."""

import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct

from depbump.records.errors import Unreadable
from depbump.system.files import decode

from ...common.shapes import Table

T = TypeVar("T")
Role = Literal["default", "extra", "fallback", "explicit"]


class Index(Struct, kw_only=True):
    url: str
    """Empty for the public index, where a repo only names it."""
    role: Role
    name: str = ""
    file: str = ""
    """The repo's file that names it; "" for the user's own settings."""
    packages: list[str] = []
    """Globs of the packages that it alone serves."""


class Login(NamedTuple):
    user: str
    password: str


def _home_config() -> list[Path]:
    home = Path.home()
    usual = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or home / ".config"
    return [Path(usual), home / "Library/Application Support"]


def _read(paths: list[Path], parse: Callable[[str], T]) -> Iterator[T]:
    for path in paths:
        if path.is_file():
            try:
                yield parse(decode(path.read_bytes()))
            except Exception as error:  # its message could quote a password
                raise Unreadable(str(path), f"cannot be read ({type(error).__name__}). Fix it.") from None


def _ini(text: str) -> dict[str, str]:
    from configparser import RawConfigParser

    parser = RawConfigParser(strict=False)
    parser.read_string(text)
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return {key.replace("_", "-"): value for section in sections for key, value in parser.items(section)}


def pip_options() -> dict[str, str]:
    name, chosen = "pip.ini" if os.name == "nt" else "pip.conf", os.environ.get("PIP_CONFIG_FILE")
    shared = [os.environ.get("PROGRAMDATA") or "/Library/Application Support"]
    shared += os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(os.pathsep)
    system = [*(Path(folder, "pip", name) for folder in shared), Path("/etc", name)]
    user = [Path.home() / ".pip" / name, *(folder / "pip" / name for folder in _home_config())]
    site = Path(os.environ.get("VIRTUAL_ENV", sys.prefix), name)
    paths = (
        [] if chosen == os.devnull else [*system, site, Path(chosen)] if chosen else [*system, *user, site]
    )
    options = {key: value for found in _read(paths, _ini) for key, value in found.items()}
    for key in "index-url", "extra-index-url", "cert", "uploaded-prior-to":
        options[key] = os.environ.get(f"PIP_{key.upper().replace('-', '_')}") or options.get(key, "")
    return options


def from_options(options: Table, file: str = "") -> list[Index]:
    extras = options.get("extra-index-url", [])
    extras = extras.split() if isinstance(extras, str) else extras
    default = [Index(url=options["index-url"], role="default", file=file)] if options.get("index-url") else []
    return default + [Index(url=url, role="extra", file=file) for url in extras]


def uv_environment() -> list[Index]:
    variables: dict[str, Role] = {
        "UV_DEFAULT_INDEX": "default",
        "UV_INDEX_URL": "default",
        "UV_INDEX": "extra",
        "UV_EXTRA_INDEX_URL": "extra",
    }
    return [
        Index(url=url, role=role, name=name)
        for variable, role in variables.items()
        for name, url in re.findall(r"(?:([\w.-]+)=)?(\S+)", os.environ.get(variable, ""))
    ]


def uv_user_tables() -> list[Table]:
    chosen = os.environ.get("UV_CONFIG_FILE")
    paths = [Path(chosen)] if chosen else [_home_config()[0] / "uv/uv.toml", Path("/etc/uv/uv.toml")]
    return [] if os.environ.get("UV_NO_CONFIG") else list(_read(paths, tomllib.loads))


def from_uv(table: Table, file: str = "") -> list[Index]:
    def role(index: Table) -> Role:
        return "explicit" if index.get("explicit") else "default" if index.get("default") else "extra"

    named = [
        Index(url=one["url"], role=role(one), name=one.get("name", ""), file=file)
        for one in table.get("index", [])
    ]
    return named + from_options(table, file) + from_options(table.get("pip", {}), file)


def from_poetry(table: Table, file: str) -> list[Index]:
    """Return Poetry's sources. A primary one takes the public index's place."""
    roles: dict[str, Role] = {"explicit": "explicit", "supplemental": "fallback", "secondary": "fallback"}
    found = [
        Index(
            url=source.get("url", ""),
            role=roles.get(source.get("priority", "secondary" if source.get("secondary") else ""), "extra"),
            name=source["name"],
            file=file,
        )
        for source in table.get("source", [])
    ]
    for last in [index for index in found if index.role == "extra"][-1:]:
        last.role = "default"
    return found


def _variable(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()


def poetry_user_tables() -> list[Table]:
    chosen = os.environ.get("POETRY_CONFIG_DIR")
    folders = [Path(chosen)] if chosen else [folder / "pypoetry" for folder in _home_config()]
    paths = [folder / file for folder in folders for file in ("auth.toml", "config.toml")]
    return list(_read(paths, tomllib.loads))


def _poetry_user(section: str, name: str, key: str) -> str:
    stored = (table.get(section, {}).get(name, {}).get(key) for table in poetry_user_tables())
    return os.environ.get(_variable(f"poetry_{section}_{name}_{key}")) or next(filter(None, stored), "")


def _pdm_tables() -> list[Table]:
    chosen = os.environ.get("PDM_CONFIG_FILE")
    paths = [Path(chosen)] if chosen else [folder / "pdm/config.toml" for folder in _home_config()]
    return [table.get("pypi", {}) for table in _read(paths, tomllib.loads)]


def _pdm_user(name: str, key: str) -> str:
    stored = ((table if name == "pypi" else table.get(name, {})).get(key) for table in _pdm_tables())
    variable = _variable(f"pdm_pypi_{key}" if name == "pypi" else f"pdm_pypi_{name}_{key}")
    return os.environ.get(variable) or next(filter(None, stored), "")


def pdm_user() -> list[Index]:
    names = [name for table in _pdm_tables() for name, value in table.items() if isinstance(value, dict)]
    sources = [{"name": name, "url": url} for name in ("pypi", *names) if (url := _pdm_user(name, "url"))]
    return from_pdm({"source": sources}, "")


def from_pdm(table: Table, file: str) -> list[Index]:
    def address(source: Table) -> str:
        login = f"{source['username']}:{source.get('password', '')}@" if "username" in source else ""
        return str(source.get("url") or _pdm_user(source["name"], "url")).replace("://", f"://{login}", 1)

    return [
        Index(
            url=address(source),
            role="default" if source["name"] == "pypi" else "extra",
            name=source["name"],
            file=file if source.get("url") else "",
            packages=source.get("include_packages", []),
        )
        for source in table.get("source", [])
    ]


def from_pipfile(data: Table, file: str) -> list[Index]:
    """Return a Pipfile's sources. Pipenv asks the first alone, unless a package names another."""
    return [
        Index(
            url=source["url"],
            role="explicit" if number else "default",
            name=source.get("name", ""),
            file=file,
        )
        for number, source in enumerate(data.get("source", []))
    ]


def named_login(manager: str, name: str) -> tuple[Login | None, str]:
    """Return the user's login for an index of this name, and the address that the user keeps for it."""
    if manager == "poetry":
        user, password = (_poetry_user("http-basic", name, key) for key in ("username", "password"))
        address = _poetry_user("repositories", name, "url")
    elif manager == "pdm":
        user, password, address = (_pdm_user(name, key) for key in ("username", "password", "url"))
    else:
        user, password = (
            os.environ.get(_variable(f"uv_index_{name}_{key}"), "") for key in ("username", "password")
        )
        own = uv_environment() + [index for table in uv_user_tables() for index in from_uv(table)]
        address = next((index.url for index in own if index.name == name), "")
    return Login(user, password) if user or password else None, address
