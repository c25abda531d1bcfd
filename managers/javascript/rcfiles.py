"""Finds each package manager's settings, and translates them all into the keys of an .npmrc."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from depbump.api.context import Context
from depbump.records.errors import Unreadable
from depbump.records.registry import Cutoff
from depbump.system import formats
from depbump.system.files import Files
from depbump.system.repo import Repo

from ..common.cutoffs import DAY, MINUTE, cutoff, is_exempt
from ..common.shapes import string, strings, table, yaml
from .locks.yarn import is_berry_lock

Values = dict[str, str]
Parser = Callable[[str], Values]


class Layer(NamedTuple):
    """The settings of one file, or of the environment.

    A credential's key starts with `//host/path/:`, with `@scope:`, or with nothing for the default.
    """

    values: Values
    repo_file: str = ""
    """The path of the repo's file that says so; "" for the user's own settings."""


def npmrc(text: str) -> Values:
    values: Values = {}
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            break  # npm ignores what is in a section
        key, found, value = map(str.strip, line.partition("="))
        if found and not key.startswith(("#", ";")):
            quoted = re.match(r"""(["'])(.*)\1""", value)
            key, value = key.strip("\"'"), quoted[2] if quoted else re.split("[;#]", value)[0].strip()
            if key.endswith("[]"):  # one item of a list
                key, value = key[:-2], f"{values.get(key[:-2], '')},{value}"
            values[key] = value
    return values


def yarnrc(text: str) -> Values:
    pairs = re.findall(r"""(?m)^[ \t]*["']?([^\s"'#]+?)["']?:?[ \t]+["']?([^\s"']+)""", text)
    return dict(pairs)


def yarnrc_yml(text: str) -> Values:
    data = yaml(text)
    sections = {"": data}
    sections |= {f"@{scope.lstrip('@')}:": section for scope, section in table(data, "npmScopes").items()}
    sections |= {f"{prefix(url)}:": section for url, section in table(data, "npmRegistries").items()}
    names = {"npmRegistryServer": "registry", "npmAuthToken": "_authToken", "npmAuthIdent": "_auth"}
    return _flatten(sections, names | {"httpsCaFilePath": "cafile", "caFilePath": "cafile"}) | _ages(
        data, "npmMinimalAgeGate", "npmPreapprovedPackages"
    )


def bunfig(text: str) -> Values:
    install = table(formats.toml(text), "install")
    sections = {f"@{scope.lstrip('@')}:": section for scope, section in table(install, "scopes").items()}
    sections[""] = install.get("registry")
    sections = {key: {"url": item} if isinstance(item, str) else item for key, item in sections.items()}
    names = {"url": "registry", "token": "_authToken", "username": "username", "password": "password"}
    values = _flatten(sections, names) | _flatten({"": install}, {"cafile": "cafile"})
    values |= _ages(install, "minimumReleaseAge", "minimumReleaseAgeExcludes")
    return {key: re.sub(r"\$(\w+)", r"${\1}", value) for key, value in values.items()}


def pnpm_yaml(text: str) -> Values:
    data = yaml(text)
    values = {key: value for key, value in strings(data).items() if key.endswith(("registry", "cafile"))}
    for scope, url in strings(data.get("registries")).items():
        values["registry" if scope == "default" else f"{scope}:registry"] = url
    return values | _ages(data, "minimumReleaseAge", "minimumReleaseAgeExclude")


def deno_json(text: str) -> Values:
    from .jsonc import jsonc  # slow to import

    limit = jsonc(text).get("minimumDependencyAge")
    values = _ages(limit if isinstance(limit, dict) else {"age": limit} if limit else {}, "age", "exclude")
    return {key: re.sub(r"\b(npm|jsr):", "", value) for key, value in values.items()}


def _ages(settings: dict[str, Any], age: str, exempt: str) -> Values:
    """Return a manager's limit on the age of releases, under the keys that pnpm has for it in an .npmrc."""
    values = {"minimum-release-age": str(settings[age])} if age in settings else {}
    if isinstance(names := settings.get(exempt), list):
        values["minimum-release-age-exclude"] = ",".join(map(str, names))
    return values


def release_cutoff(layers: list[Layer], manager: str, name: str) -> Cutoff | None:
    """Return the manager's limit for one package, from the strongest layer that sets one."""
    units = {"minimum-release-age": 1 if manager == "bun" else MINUTE}
    for key, unit in ({"before": DAY, "min-release-age": DAY} if manager == "npm" else units).items():
        stated = next((layer for layer in layers if key in layer.values), None)
        exempt = next(filter(None, (layer.values.get(f"{key}-exclude") for layer in layers)), "")
        if stated and not is_exempt(name, exempt):
            setting = f"`{key}`" if manager == "npm" else "the minimum release age"
            place = stated.repo_file or f"your {manager} settings"
            if limit := cutoff(stated.values[key], f"{setting} in {place}", unit):
                return limit
    return None


def _flatten(sections: dict[str, Any], names: Values) -> Values:
    return {
        start + ours: value
        for start, section in sections.items()
        for theirs, ours in names.items()
        if (value := string(table(section).get(theirs)))
    }


def prefix(url: str) -> str:
    """Return an address in the form that the keys of its credentials have."""
    return f"//{url.split('//', 1)[-1].rstrip('/')}/"


_FILES: dict[str, dict[str, Parser]] = {
    "npm": {".npmrc": npmrc},
    "pnpm": {"pnpm-workspace.yaml": pnpm_yaml, ".npmrc": npmrc},
    "yarn": {".npmrc": npmrc, ".yarnrc": yarnrc},
    "berry": {".yarnrc.yml": yarnrc_yml},
    "bun": {"bunfig.toml": bunfig, ".npmrc": npmrc},
    "deno": {"deno.json": deno_json, "deno.jsonc": deno_json, ".npmrc": npmrc},
}
_VARIABLES = {
    "yarn": {"YARN_REGISTRY": "registry"},
    "berry": {
        "YARN_NPM_REGISTRY_SERVER": "registry",
        "YARN_NPM_AUTH_TOKEN": "_authToken",
        "YARN_NPM_AUTH_IDENT": "_auth",
        "YARN_NPM_MINIMAL_AGE_GATE": "minimum-release-age",
    },
    "bun": {"BUN_CONFIG_REGISTRY": "registry", "BUN_CONFIG_TOKEN": "_authToken"},
}


def layers(context: Context, manager: str, folders: Sequence[str]) -> list[Layer]:
    """Return the manager's settings for these folders, the strongest first."""
    files = context.config
    if manager == "yarn" and files and any(is_berry(files, folder) for folder in folders):
        manager = "berry"
    own = {key: os.environ[name] for name, key in _VARIABLES.get(manager, {}).items() if os.environ.get(name)}
    own |= _prefixed("pnpm_config_") if manager == "pnpm" else {}
    shared = _prefixed("npm_config_")
    repo = list(_repo_layers(files, _FILES.get(manager, _FILES["npm"]), folders)) if files else []
    user = [Layer(_user_file(path, parser)) for path, parser in _user_paths(manager, shared)]
    # Yarn 2+ ignores npm's settings, but they are a better last resort than the public registry.
    rest = [*repo, user[0], Layer(shared), *user[1:]] if manager == "berry" else [Layer(shared), *repo, *user]
    option = {"registry": context.settings.npm_url} if context.settings.npm_url else {}
    extra = {"cafile": path} if os.path.isfile(path := os.environ.get("NODE_EXTRA_CA_CERTS", "")) else {}
    return [Layer(option), Layer(own), *rest, Layer(extra)]


def is_berry(files: Files, folder: str) -> bool:
    """Return whether Yarn 2 or later manages this folder."""
    lock, manifest, settings = (
        posixpath.join(folder, n) for n in ("yarn.lock", "package.json", ".yarnrc.yml")
    )
    if lock in files and (text := files.text(lock)).strip():
        return is_berry_lock(text)
    named = manifest in files and re.search(r'"packageManager"\s*:\s*"yarn@(\d+)', files.text(manifest))
    return named[1] != "1" if named else settings in files


def _prefixed(start: str) -> Values:
    values = {}
    for name, value in sorted(os.environ.items()):
        if name.lower().startswith(start) and value:
            key = name[len(start) :]
            plain = re.sub(r"(?<=[a-z])_(?=release|age|exclude)", "-", key.lower())
            values[key if key.startswith("//") else plain.replace("_authtoken", "_authToken")] = value
    return values


def _repo_layers(files: Files, parsers: dict[str, Parser], folders: Sequence[str]) -> Iterator[Layer]:
    for name, parser in parsers.items():
        for folder in folders:
            if (path := posixpath.join(folder, name)) in files:
                values = files.parse(path, parser)
                if (certificates := values.pop("cafile", "")) and isinstance(files, Repo):
                    values["cafile"] = str(files.root / folder / os.path.expanduser(certificates))
                yield Layer(values, path)


def _user_paths(manager: str, variables: Values) -> list[tuple[Path, Parser]]:
    home = Path.home()
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    pnpm = [config / "pnpm", home / "Library/Preferences/pnpm", home / "AppData/Local/pnpm/config"]
    pnpm_files = {"config.yaml": pnpm_yaml, "auth.ini": npmrc, "rc": npmrc}
    own: dict[str, list[tuple[Path, Parser]]] = {
        "pnpm": [(folder / name, parser) for folder in pnpm for name, parser in pnpm_files.items()],
        "yarn": [(home / ".yarnrc", yarnrc)],
        "berry": [(home / ".yarnrc.yml", yarnrc_yml)],
        "bun": [(config / ".bunfig.toml", bunfig), (home / ".bunfig.toml", bunfig)],
    }
    user = Path(variables.get("userconfig") or home / ".npmrc").expanduser()
    machine = Path(
        variables.get("globalconfig") or Path(variables.get("prefix") or _node_prefix(), "etc/npmrc")
    )
    return [*own.get(manager, []), (user, npmrc), (machine, npmrc)]


def _node_prefix() -> Path:
    if os.name == "nt":
        return Path.home() / "AppData/Roaming/npm"
    nodes = (Path(folder, "node") for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(os.path.isfile, nodes), Path("/usr/local/bin/node")).resolve().parent.parent


def _user_file(path: Path, parser: Parser) -> Values:
    if not os.path.isfile(path):
        return {}
    path = path.resolve()
    try:
        return Repo(path.parent).parse(path.name, parser)
    except Unreadable:  # a parser's complaint may quote a line with a token
        raise Unreadable(str(path), "cannot be read or parsed. Fix it.") from None
