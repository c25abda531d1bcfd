"""The commits that `upgrade` makes, or packs for the weekly pull requests."""

from msgspec import Struct

from depbump.records.findings import Basis, Edit
from depbump.records.plan import Level, Upgrade

WORKFLOWS = "workflows"
"""The batch of the upgrades that change workflows. It stands apart, as most tokens may not push those."""


def is_workflow(path: str) -> bool:
    """Return whether the file is part of a GitHub workflow or action."""
    parts = path.lower().split("/")
    return ".github" in parts or parts[-1] in ("action.yml", "action.yaml")


class TakenUpgrade(Struct, kw_only=True):
    """An upgrade at the version that it takes, with the evidence for that."""

    id: str
    name: str
    manifest: str
    current: str
    version: str
    level: Level = "major"
    basis: Basis | None = None
    reason: str = ""
    checks: list[str] = []
    """The checks that passed with this very version."""
    advisories: list[str] = []
    """The ids of the known vulnerabilities that it fixes."""

    @classmethod
    def of(cls, upgrade: Upgrade, version: str, level: Level) -> "TakenUpgrade":
        is_whole, check = version == upgrade.target, upgrade.check
        return cls(
            id=upgrade.id,
            name=upgrade.name,
            manifest=upgrade.manifest,
            current=upgrade.current,
            version=version,
            level=level,
            basis=upgrade.basis if is_whole else upgrade.safe_basis,
            reason=upgrade.reason if is_whole else f"It stops short of {upgrade.target} ({upgrade.verdict}).",
            checks=check.commands if check and check.passed and check.version == version else [],
            advisories=[advisory.id for advisory in upgrade.fixes] if is_whole else upgrade.safe_fixes,
        )


class Commit(Struct, kw_only=True):
    """One step: upgrades that move together, and the files that it changes."""

    upgrades: list[TakenUpgrade]
    edits: list[Edit] = []
    """The findings' edits that it makes to the code."""
    side_effects: list[str] = []
    untested: str = ""
    """Why the project's checks did not run, if so."""
    files: dict[str, bytes | None] = {}
    """The new contents, by path within the planned folder. None removes a file."""


class Batch(Struct):
    """The commits of one pull request."""

    name: str
    """Empty for the main one, which holds all that has no pull request of its own."""
    commits: list[Commit]
