"""How each package manager is told what to do."""

from typing import NamedTuple


class Tool(NamedTuple):
    """One package manager's words for each job."""

    name: str
    launcher: tuple[str, ...]
    """What starts it."""
    relock: str
    """With no scripts or hooks, and with no install where it can."""
    frozen: str
    unfrozen: str
    execute: str
    env: dict[str, str]
    """For `relock`."""

    def argv(self, words: str, *more: str) -> list[str]:
        return [*self.launcher, *words.split(), *more]


# A repo's .npmrc can name any program as `git`.
_NPM = {"npm_config_git": "git", "npm_config_update_notifier": "false"}
# A repo's Yarn settings can name any script as Yarn itself. A real release is started by its path.
_YARN = {"YARN_IGNORE_PATH": "1"}

TOOLS = {
    "npm": Tool(
        "npm",
        ("npm",),
        relock="install --package-lock-only --package-lock --save --ignore-scripts --no-audit --no-fund",
        frozen="ci --no-audit --no-fund",
        unfrozen="install --no-audit --no-fund",
        execute="exec --no --",
        env=_NPM,
    ),
    "pnpm": Tool(
        "pnpm",
        ("pnpm",),
        relock="install --lockfile-only --no-frozen-lockfile --ignore-scripts --ignore-pnpmfile",
        frozen="install --frozen-lockfile",
        unfrozen="install --no-frozen-lockfile",
        execute="exec",
        env=_NPM,
    ),
    "yarn": Tool(
        "yarn",
        ("yarn",),
        relock="install --ignore-scripts --ignore-engines --non-interactive",
        frozen="install --frozen-lockfile --non-interactive",
        unfrozen="install --non-interactive",
        execute="run",
        env=_YARN,
    ),
    "berry": Tool(
        "berry",
        ("yarn",),
        relock="install --mode=update-lockfile",
        frozen="install --immutable",
        unfrozen="install --no-immutable",
        execute="run",
        env=_YARN
        | {f"YARN_ENABLE_{name}": "0" for name in ("SCRIPTS", "IMMUTABLE_INSTALLS", "STRICT_SETTINGS")},
    ),
    "bun": Tool(
        "bun",
        ("bun",),
        relock="install --lockfile-only --ignore-scripts",
        frozen="install --frozen-lockfile",
        unfrozen="install",
        execute="run",
        env={},
    ),
}
