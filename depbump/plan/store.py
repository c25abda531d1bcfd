"""The output folder: the workers' files, the plan, and `run.toml`, which lists them."""

import contextlib
import hashlib
import os
import re
import threading
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.reporting import ReportContext
from depbump.records.errors import DepbumpError, Unreadable
from depbump.records.evidence import Evidence
from depbump.records.plan import Consolidated, Plan, Upgrade
from depbump.records.project import Project
from depbump.records.research import Research
from depbump.system import formats
from depbump.system.cache import digest, write_atomically
from depbump.system.files import Files, decode
from depbump.system.repo import REPORTS, Repo

T = TypeVar("T")
_FORMATS = {"json": "json", "md": "markdown", "html": "html", "sarif": "sarif"}
_WORKER_FILE = re.compile(r"(research/\w+|evidence|impact|requests)/\w[\w.+@-]*\.(md|json)")


class _Journal(msgspec.Struct):
    files: list[str] = []
    workers: dict[str, dict[str, Any]] = {}


def folder(context: Context, repo: Repo) -> Path:
    if context.settings.out:
        return Path(os.path.realpath(context.settings.out))
    if (default := repo.root / ".depbump").is_symlink():
        raise DepbumpError(".depbump is a link, which could lead anywhere. Remove it, or give --out.")
    return default


def file_name(*parts: str) -> str:
    """Return a name that is safe on any file system, whatever a manifest holds."""
    return re.sub(r"[^\w.+@-]+", "+", "-".join(parts), flags=re.ASCII).lstrip(".+@-")[:150] or "unnamed"


class Store:
    def __init__(self, context: Context, repo: Repo) -> None:
        self.repo, self.folder, self.cache = repo, folder(context, repo), context.cache
        self.workers: dict[str, dict[str, Any]] = {}
        """Each worker's state, for `run.toml`."""
        self._lock = threading.Lock()
        # A folder that the user already fills with other things is not ours to hide from git.
        is_new = not self.folder.exists() or not any(self.folder.iterdir())
        if is_new or not (context.settings.out or (self.folder / ".gitignore").is_file()):
            self.write(".gitignore", "*\n")
        self._files: set[str] = set()

    @cached_property
    def earlier(self) -> dict[str, Any]:
        """`run.toml` as it was before this run first wrote it."""
        return self._read_journal()

    def write(self, name: str, content: str | bytes) -> None:
        path = self.folder / name
        if not self._holds(path):
            raise DepbumpError(f"{path.parent} is a link out of the output folder. Remove it.")
        data = content.encode(errors="replace") if isinstance(content, str) else content
        if not data or path.is_symlink() or self.read(name) != data:  # replacing a file waits for the disk
            write_atomically(path, data)
        if _WORKER_FILE.fullmatch(name):
            self._files.add(name)

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path.parent)).is_relative_to(self.folder)

    def read(self, name: str) -> bytes:
        """Return a file's contents, or nothing. The folder may have come with the repo: see `read_own`."""
        with contextlib.suppress(DepbumpError):
            return self._contents.read(name)
        return b""

    def write_own(self, name: str, data: bytes) -> None:
        """Write a file that a later run will believe. The cache keeps its digest as a receipt."""
        self.write(name, data)
        if not self.cache.read("receipts", receipt := hashlib.sha256(data).digest()):
            self.cache.write("receipts", receipt, b"written here")

    def read_own(self, name: str) -> bytes:
        """Return a file's contents if `write_own` wrote them on this machine, or else nothing."""
        data = self.read(name)
        return data if data and self.cache.read("receipts", hashlib.sha256(data).digest()) else b""

    @cached_property
    def _contents(self) -> Repo:
        return Repo(self.folder)

    def write_research(self, research: Research) -> str:
        """Write Markdown for people, and the record that later passes read. Return the former's name."""
        stem = f"research/{research.ecosystem}/{file_name(research.name, research.current, research.target)}"
        self.write(f"{stem}.json", msgspec.json.encode(research))
        self.write_notes(f"{stem}.md", research)
        return f"{stem}.md"

    def write_notes(self, name: str, notes: Research | Consolidated) -> None:
        """Write notes as Markdown. It is cached, as they run to megabytes and seldom change."""
        render = partial(plugins.report("markdown").render, notes)
        self.write(name, self.cache.remember("pages", digest(notes), str, render))

    def read_research(self, name: str) -> Research:
        return self._read_record(f"{name.removesuffix('.md')}.json", Research)

    def write_evidence(self, upgrade: Upgrade, evidence: Evidence) -> str:
        """Write all that an upgrade's verdict was drawn from, and return the file's name."""
        name = f"evidence/{file_name(upgrade.name[-100:], upgrade.target, digest(upgrade.id)[:8])}.json"
        write = self.write_own if evidence.model else self.write
        write(name, msgspec.json.encode(evidence))
        return name

    def read_evidence(self, upgrade: Upgrade) -> Evidence:
        return self._read_record(upgrade.evidence or f"The evidence on {upgrade.name}", Evidence)

    def _read_record(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.read(name), type=kind)
        except msgspec.DecodeError:
            raise Unreadable(name, "is missing or damaged. Run `depbump plan` again.") from None

    def write_plan(self, plan: Plan) -> None:
        """Write the plan in every format, and each step in full, unless that is what the folder holds."""
        upgrades, beside = {upgrade.id: upgrade for upgrade in plan.upgrades}, ReportContext(self.repo, self)
        renderers = {f"plan.{suffix}": (format, "render", plan) for suffix, format in _FORMATS.items()}
        for step in (step for step in plan.steps if step.upgrades):
            members = [upgrades[id] for id in step.upgrades]
            is_batch = step.kind in ("safe", "refresh")
            name = step.kind if is_batch else file_name(members[0].ecosystem, members[0].group)
            part = msgspec.structs.replace(plan, upgrades=members, steps=[step])
            renderers[f"impact/{name}.md"] = "markdown", "render_in_full", part
        sources = [name for one in plan.upgrades for name in (one.research, one.evidence) if name]

        def state() -> tuple[object, ...]:
            return (
                plan,
                beside.name,
                [hashlib.sha256(self.read(name)).digest() for name in (*sources, *renderers)],
            )

        if self.cache.get("receipts", state(), bool):
            self._files.update(filter(_WORKER_FILE.fullmatch, renderers))
            return
        for name, (format, function, document) in renderers.items():
            self.write(name, getattr(plugins.report(format), function)(document, beside))
        self.cache.put("receipts", state(), True)

    def digest(self) -> str:
        """Return a digest of the files that the last run wrote, as they are now."""
        names = [*REPORTS, *self._read_journal().get("files", [])]
        return digest([hashlib.sha256(self.read(name)).digest() for name in names])

    def reopen(self) -> None:
        """Take over a finished run's files and workers, so that a command can add to them."""
        self._files |= {name for name in self.earlier.get("files", []) if _WORKER_FILE.fullmatch(name)}
        self.workers |= self.earlier.get("workers", {})

    def record(self, *, finished: bool) -> None:
        """Write `run.toml`. A finished run also removes the files of earlier runs that it did not write."""
        with self._lock:
            stale = {
                name for name in self.earlier.get("files", []) if _WORKER_FILE.fullmatch(name)
            } - self._files
            for name in stale if finished else ():
                if self._holds(self.folder / name):
                    (self.folder / name).unlink(missing_ok=True)
            files = sorted(self._files if finished else self._files | stale)
            workers = dict(sorted(self.workers.copy().items()))
            self.write(
                "run.toml",
                tomli_w.dumps({"schema": 1, "finished": finished, "files": files, "workers": workers}),
            )

    def _read_journal(self) -> dict[str, Any]:
        with contextlib.suppress(ValueError, msgspec.ValidationError, RecursionError):
            journal = formats.toml(decode(self.read("run.toml")))
            return msgspec.structs.asdict(msgspec.convert(journal, _Journal))
        return {}


def load(context: Context, repo: Repo) -> Plan | None:
    path = folder(context, repo) / "plan.json"
    if not path.is_file():
        return None
    try:
        plan = msgspec.json.decode(decode(path.read_bytes()), type=Plan)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(str(path), f"is not a plan ({error}). Run `depbump plan` again.") from None
    if plan.schema != Plan().schema:
        raise Unreadable(
            str(path), f"has schema {plan.schema}, of a newer depbump. Upgrade depbump, or plan again."
        )
    return plan


def save(context: Context, repo: Repo, plan: Plan) -> None:
    """Rewrites the plan's own files after `apply` or `verify` changed it."""
    Store(context, repo).write_plan(plan)


def inputs(files: Files, projects: list[Project]) -> dict[str, str]:
    names = {name for project in projects for name in (project.manifest, project.lock) if name}
    return {name: _digest(files, name) for name in sorted(names)}


def state(repo: Repo, projects: list[Project]) -> str:
    """Return a digest of the repo's files, and of its locks, which git may ignore."""
    locks = {id(project.locked): project.locked for project in projects}
    return digest(
        repo.fingerprint, [msgspec.structs.replace(one, locked=[]) for one in projects], list(locks.values())
    )


def is_stale(plan: Plan, repo: Repo) -> bool:
    return plan.fingerprint != repo.fingerprint or any(
        _digest(repo, name) != was for name, was in plan.inputs.items()
    )


def _digest(files: Files, name: str) -> str:
    return hashlib.sha256(files.read(name)).hexdigest()[:32] if name in files else ""
