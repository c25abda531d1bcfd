"""Settings: from the flag, then `DEPBUMP_*`, then `depbump.toml` or `[tool.depbump]`."""

import os
import re
from argparse import Namespace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import msgspec
from msgspec import Meta, Struct

from depbump.records.errors import DepbumpError, Unreadable
from depbump.records.findings import Basis, Verdict
from depbump.records.plan import Level
from depbump.system import formats
from depbump.system.files import Files

Source = Literal["registry", "forge", "web", "advisories"]
_SEPARATOR = re.compile(r",(?!\s*[<>=!~^])")
"""A comma between the items of a list, not between the clauses of a range."""


class Exemption(Struct, forbid_unknown_fields=True, kw_only=True):
    name: str
    reason: str
    until: date | None = None

    @property
    def expired(self) -> bool:
        return self.until is not None and self.until < date.today()


class Hold(Exemption, kw_only=True):
    """Keeps a package below a version."""

    below: str


class Accept(Exemption, kw_only=True):
    """Accepts a package's findings that have this subject, or this kind."""

    finding: str


class PullGroup(Struct, forbid_unknown_fields=True, kw_only=True):
    """Upgrades that share a weekly pull request of their own. An empty condition holds for all."""

    name: str
    packages: list[str] = []
    """Names, as `--only` takes them."""
    levels: list[Level] = []
    dev: bool | None = None


class PullRequests(Struct, rename="kebab", forbid_unknown_fields=True, kw_only=True):
    """How the weekly run divides its upgrades into pull requests."""

    separate: Literal["none", "majors", "steps"] = "none"
    """Which steps that no group claims get a pull request each."""
    group: list[PullGroup] = []
    limit: Annotated[int, Meta(ge=1)] = 5
    """The most that are open at once."""
    labels: list[str] = []
    auto_merge: list[Basis] = []
    """A pull request whose upgrades all rest on these bases is set to merge itself."""
    auto_merge_level: Level = "major"


class Config(Struct, rename="kebab", forbid_unknown_fields=True, kw_only=True):
    """What a repo's own files may set."""

    only: list[str] = []
    ignore: list[str] = []
    exclude: list[str] = []
    """Globs of paths whose manifests are passed over."""
    manager: list[str] = []
    level: Level = "major"
    min_age: Annotated[float, Meta(ge=0)] = 3
    sources: list[Source] = msgspec.field(default_factory=lambda: ["registry", "forge", "web", "advisories"])
    fail_on: Verdict | None = None
    hold: list[Hold] = []
    accept: list[Accept] = []
    notes: dict[str, list[str]] = {}
    """Package name to more notes: files of the repo, or public addresses."""
    checks: list[str] = []
    check_timeout: Annotated[float, Meta(gt=0)] = 1800
    weekly_branch: str = "depbump/weekly"
    pull_requests: PullRequests = msgspec.field(default_factory=PullRequests)
    refresh_lock: bool = False
    """Also plan each indirect package, as far as the ranges of its dependents allow."""
    fix_deprecations: bool = False
    """`upgrade` and `apply --fix` also replace what an upgrade only deprecates."""
    public_mirror: bool = False
    """The default index is replaced by a mirror of the public one, so its names may be sent to OSV."""


class Settings(Config, kw_only=True):
    """Adds what only the user may set: a repo cannot spend money or choose where credentials go."""

    format: Literal["terminal", "markdown", "json", "sarif"] = "terminal"
    out: str | None = None
    offline: bool = False
    cache_dir: str | None = None
    cache_limit_mb: Annotated[int, Meta(ge=0)] = 2048
    timeout: Annotated[float, Meta(gt=0)] = 30
    """Seconds that a registry may stay silent."""
    trusted_hosts: list[str] = []
    """Hosts that a repo's own files may send the user's registry credentials to."""
    pypi_url: str | None = None
    npm_url: str | None = None
    cargo_url: str | None = None
    go_url: str | None = None
    jsr_url: str | None = None
    docker_url: str | None = None
    github_url: str = "https://github.com"
    github_api_url: str = "https://api.github.com"
    github_raw_url: str = "https://raw.githubusercontent.com"
    gitlab_url: str = "https://gitlab.com"
    osv_url: str = "https://api.osv.dev"
    lifecycle_url: str = "https://endoflife.date"
    ai: bool = False
    model: str | None = None
    research_model: str | None = None
    consolidate_model: str | None = None
    assess_model: str | None = None
    recheck_model: str | None = None
    fix_model: str | None = None
    ai_provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    ai_url: str | None = None
    ai_max_cost: Annotated[float, Meta(ge=0)] = 10
    """Dollars for the whole run."""
    ai_prices: list[str] = []
    """Each is `MODEL=IN/OUT`, in dollars for a million tokens."""
    ai_budget: Annotated[int, Meta(ge=0)] | None = None
    """A further cap on the run, in tokens."""
    ai_window: Annotated[int, Meta(ge=16_000)] = 200_000
    ai_workers: Annotated[int, Meta(ge=1, le=48)] = 16
    ai_timeout: Annotated[float, Meta(gt=0)] = 300
    ai_web_search: bool = False
    ai_dry_run: bool = False

    @property
    def uses_model(self) -> bool:
        return self.ai or bool(self.model) or self.ai_dry_run

    @property
    def cache_path(self) -> Path:
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        return Path(self.cache_dir).expanduser() if self.cache_dir else Path(home, "depbump")


def load(arguments: Namespace, files: Files | None = None) -> Settings:
    values = _from_repo(files) if files else {}
    for field in msgspec.structs.fields(Settings):
        variable, flag = f"DEPBUMP_{field.name.upper()}", getattr(arguments, field.name, None)
        if flag is not None and get_origin(field.type) is not dict:
            values[field.name] = _convert(flag, field, f"--{field.encode_name}")
        elif text := os.environ.get(variable):
            values[field.name] = _convert(text, field, variable)
    return Settings(**values)


def configured(files: Files | None) -> Config:
    """Return the settings of the repo's own files, with no flag and no variable."""
    return Config(**_from_repo(files)) if files else Config()


def _convert(value: Any, field: msgspec.structs.FieldInfo, origin: str) -> Any:
    if get_origin(field.type) is list and field.name != "checks":  # a command may hold a comma
        parts = [value] if isinstance(value, str) else value
        value = [word.strip() for part in parts for word in _SEPARATOR.split(part) if word.strip()]
    elif field.name == "checks" and isinstance(value, str):
        value = value.splitlines()
    try:
        return msgspec.convert(value, field.type, strict=False)
    except msgspec.ValidationError as error:
        raise DepbumpError(f"{origin}: {error}. See `depbump plan --help`.") from None


def _from_repo(files: Files) -> dict[str, Any]:
    if (path := "depbump.toml") in files:
        table = files.parse(path, formats.toml)
    elif (path := "pyproject.toml") in files and "tool.depbump" in files.text(path):
        table = files.parse(path, lambda text: dict(formats.toml(text).get("tool", {}).get("depbump", {})))
    else:
        return {}
    for key in table:
        if key in Settings.__struct_encode_fields__ and key not in Config.__struct_encode_fields__:
            variable = f"DEPBUMP_{key.upper().replace('-', '_')}"
            raise Unreadable(path, f"a repo's own files cannot set `{key}`. Remove it, and set {variable}.")
    try:
        return msgspec.structs.asdict(msgspec.convert(table, Config))
    except msgspec.ValidationError as error:
        raise Unreadable(path, f"{error}. The settings are listed in docs/configuration.md.") from None
