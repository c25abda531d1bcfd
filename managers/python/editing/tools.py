"""Picks the version of the package manager, and the settings, that a lock was made with."""

import os
import posixpath
import re
from collections import Counter
from urllib.parse import urlsplit

from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.system.programs import Missing

from ...common.shapes import Table
from ..indexes import settings
from ..readers.manifests import ManifestIndex, kind
from ..readers.toml import Document
from ..versions import admits, both, is_range
from .interpreters import ask, fetched, find_python, tool_version

_POETRY_FORMATS = {"1.1": ">=1.2,<1.3", "2.0": ">=1.3,<2", "2.1": ">=2"}
"""The releases of Poetry that write each version of its lock."""
_UV_OPTIONS = {
    "resolution-mode": "UV_RESOLUTION",
    "prerelease-mode": "UV_PRERELEASE",
    "fork-strategy": "UV_FORK_STRATEGY",
    "exclude-newer": "UV_EXCLUDE_NEWER",
}


def wanted_version(manifests: ManifestIndex, project: Project) -> str:
    """Return the range of the package manager's versions that the project asks for or its lock implies."""
    if project.manager == "uv":
        stated = str(
            next(filter(None, (one.get("required-version") for one in _uv_tables(manifests, project))), "")
        )
        stated = f"=={stated}" if stated[:1].isdigit() else stated
        return stated if is_range(stated) else ""
    if project.manager == "poetry" and project.lock:
        found = re.search(r'(?m)^lock-version = "([\d.]+)"', manifests.files.text(project.lock))
        stated = str(manifests.document(project.manifest).get("tool", "poetry", "requires-poetry") or "")
        return both(_POETRY_FORMATS.get(found[1], "") if found else "", stated if is_range(stated) else "")
    return ""


def lock_maker(manifests: ManifestIndex, project: Project) -> str:
    """Return the version of Poetry that the lock's first line names, or ""."""
    found = re.match(
        r"#.* by Poetry (\d+\.\d+\.\d+) ", manifests.files.text(project.lock) if project.lock else ""
    )
    return found[1] if found else ""


def launcher(manifests: ManifestIndex, project: Project) -> list[str]:
    """Return the words that start uv or Poetry: the one on PATH if it fits, else one that is fetched."""
    name, wanted = project.manager, wanted_version(manifests, project)
    at_hand = tool_version(name, *(["--no-plugins"] if name == "poetry" else [])) if wanted else ""
    if not wanted or admits(wanted, at_hand):
        return [name]
    maker = lock_maker(manifests, project)
    requirement = f"{name}=={maker}" if admits(wanted, maker) else name + wanted
    if argv := fetched(requirement, name):
        return argv
    raise Missing(f"{project.lock} needs {requirement}. Install that, or uv or pipx to have it fetched.")


def version_to_pin(manifests: ManifestIndex, project: Project, manager: str) -> str:
    """Return a range for CI to install: the lock's maker, the version here if it fits, or any that does."""
    wanted = wanted_version(manifests, project)
    at_hand = tool_version("pip-compile" if manager == "pip-tools" else manager)
    known = (version for version in (lock_maker(manifests, project), at_hand) if admits(wanted, version))
    return next((f"=={version}" for version in known), wanted)


def is_poetry_1(manifests: ManifestIndex, project: Project) -> bool:
    wanted = wanted_version(manifests, project)
    return wanted.startswith(">=1") if wanted else tool_version("poetry", "--no-plugins").startswith("1.")


def poetry_variables(project: Project) -> dict[str, str]:
    """Return the settings under which Poetry uses a Python in the project's range, whatever its own is."""
    python = find_python(project.runtime) if project.runtime else None
    if not python:
        return {"POETRY_VIRTUALENVS_CREATE": "false"}
    return {
        "PATH": os.pathsep.join([os.path.dirname(python), os.environ.get("PATH", os.defpath)]),
        "POETRY_VIRTUALENVS_CREATE": "true",
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",  # so that it goes when the copy does
        "POETRY_VIRTUALENVS_OPTIONS_NO_PIP": "true",
        "POETRY_VIRTUALENVS_PREFER_ACTIVE_PYTHON": "true",
        "POETRY_VIRTUALENVS_USE_POETRY_PYTHON": "false",
        "VIRTUAL_ENV": "",
        "CONDA_PREFIX": "",
    }


def pip_compile(path: str, python: str) -> list[str]:
    """Return the words that start pip-compile on this series of Python, as it resolves for its own."""
    header = ask("pip-compile", "--output-file=-", "-")
    if header and (not python or re.search(rf"(?i)with python {re.escape(python)}\b", header)):
        return ["pip-compile"]
    interpreter = find_python(f"=={python}.*") if python else None
    argv = fetched("pip-tools", "pip-compile", interpreter) if interpreter or not python else None
    if argv or not python:
        return argv or ["pip-compile"]
    lacking = "uv or pipx" if interpreter else f"Python {python}"
    raise Missing(
        f"{path} was compiled for Python {python}, and no pip-compile on PATH runs on that."
        f" Install one that does, or install {lacking} so that one can be fetched."
    )


def uv_variables(manifests: ManifestIndex, project: Project) -> dict[str, str]:
    """Return the settings that uv.lock was made with and that this machine lacks.

    Without them uv would resolve everything anew, and from another index.
    """
    head = manifests.files.text(project.lock or "").partition("\n[[package]]")[0]
    try:
        options = Document(head).table("options")
    except ValueError:
        raise DepbumpError(f"{project.lock} cannot be read. Make it again with `uv lock`.") from None
    tables = _uv_tables(manifests, project)
    stated = {key for table in tables for key in table}
    variables = {
        variable: str(options[key])
        for key, variable in _UV_OPTIONS.items()
        if key in options and key.removesuffix("-mode") not in stated and "exclude-newer-span" not in options
    }
    indexes = settings.uv_environment()
    indexes += [index for table in (*tables, *settings.uv_user_tables()) for index in settings.from_uv(table)]
    if python := find_python(project.runtime or ""):  # else uv may download one that this machine has
        variables["UV_PYTHON"] = python
    return variables | _missing_indexes(project, indexes)


def _missing_indexes(project: Project, indexes: list[settings.Index]) -> dict[str, str]:
    used = Counter(one.source for one in project.locked if one.source.startswith("http"))
    configured = {_place(index.url) for index in indexes}
    missing = [url for url, _ in used.most_common() if _place(url) not in configured]
    default = next((_place(index.url) for index in indexes if index.role == "default"), None)
    variables = {}
    if missing and default not in set(map(_place, used)):
        variables["UV_DEFAULT_INDEX"] = missing.pop(0)
    if missing:
        variables["UV_INDEX"] = " ".join([*os.environ.get("UV_INDEX", "").split(), *missing])
    return variables


def _place(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")


def _uv_tables(manifests: ManifestIndex, project: Project) -> list[Table]:
    own = posixpath.join(posixpath.dirname(project.lock or project.manifest), "uv.toml")
    tables = [manifests.document(own).data] if own in manifests.files else []
    if kind(project.manifest) in ("pyproject.toml", "script"):
        paths = dict.fromkeys([manifests.workspace(project.manifest), project.manifest])
        tables += [manifests.document(path).table("tool", "uv") for path in paths]
    return tables
