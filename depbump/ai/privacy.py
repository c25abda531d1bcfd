"""The repo as a model may see it: tracked source and config, with no secrets and no links."""

import contextlib
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from depbump.ai.file_tools import Folder
from depbump.records.errors import Unreadable
from depbump.system import git
from depbump.system.repo import Repo
from depbump.system.workers import once
from depbump.verify.redaction import redact

LARGEST = 1 << 20
SOURCE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|astro|rs|go)$", re.IGNORECASE)
_CONFIG = re.compile(
    r"\.(toml|json[c5]?|ya?ml|ini|cfg|in|mod|sh|mk|s?css|less|html|jinja2?|j2)$"
    r"|(^|/)(makefile|dockerfile[\w.-]*|justfile|procfile|pipfile|(requirements|constraints)[\w./-]*\.txt"
    r"|\.(eslint|prettier|babel|swc|mocha|stylelint|postcss|browserslist|nvm|coverage|pylint)rc|\.flake8)$",
    re.IGNORECASE,
)
_WITHHELD = re.compile(
    r"(^|/)(\.(aws|ssh|gnupg|kube|docker|azure|gcloud)|\.?secrets?|\.credentials?)/"
    r"|(^|[/._-])env(rc)?([._-][^/]*)?\.(sh|json|ya?ml|toml|ini|cfg)$|(^|/)\.env\b"
    r"|(^|[/._])(secrets?|credentials?|local_settings)\.\w+$"
    r"|(secret|credential|passw(or)?d|vault|kubeconfig|service[_-]?account)[^/]*\.(json|ya?ml|toml|ini|cfg"
    r"|sh)$"
    r"|(^|/)(auth|tokens?|keys?|\.yarnrc|\.?bunfig)\.(json|toml|ya?ml)$|[.-]lock\.\w+$|\.min\.\w+$",
    re.IGNORECASE,
)
_SECRET_DOCUMENT = re.compile(r"""^kind: *["']?Secret\b|"(kind": *"Secret|private_key)\"""", re.MULTILINE)


def _folded(text: str) -> str:
    return "".join(text.lower().split())


class Tracked(Folder):
    """The repo's files that a model may read, with their secrets hidden."""

    def __init__(self, repo: Repo, drafts: Mapping[str, str] = {}) -> None:
        """Offer the repo's files. `drafts` stand in for the texts of some files."""
        self.repo, self.drafts = repo, dict(drafts)

    @cached_property
    def names(self) -> Collection[str]:
        """Those that git tracks or, outside git, that no `.gitignore` excludes."""
        tracked = set(git.tracked(self.repo.root) or self.repo.names)
        return dict.fromkeys(name for name in self.repo.names if name in tracked and self._is_shown(name))

    def _is_shown(self, name: str) -> bool:
        path = self.repo.root / name
        is_plain = (SOURCE.search(name) or _CONFIG.search(name)) and not _WITHHELD.search(name)
        return (
            bool(is_plain)
            and name.isprintable()
            and path.resolve() == path
            and path.stat().st_size <= LARGEST
        )

    def read(self, name: str) -> bytes:
        return self.text(name).encode()

    def lines(self, name: str) -> list[str]:
        """Return a file's lines, or none if it is withheld."""
        with contextlib.suppress(Unreadable):
            return self.text(name).split("\n")
        return []

    def may_hold(self, text: str) -> bool:
        """Return whether the repo may have a text in any case or spacing, also where no model may read."""
        wanted = _folded(text)
        try:
            return any(wanted in _folded(self.repo.text(name)) for name in self.repo.names)
        except Unreadable:
            return True

    @once
    def text(self, name: str) -> str:
        if name not in self or _SECRET_DOCUMENT.search(text := self.drafts.get(name) or self.repo.text(name)):
            raise Unreadable(name, "is not among the source and config files that you may read.")
        return redact(text, is_config=not SOURCE.search(name))
