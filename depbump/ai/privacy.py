"""The repo as a model may see it: tracked source and config, with no secrets and no links."""

import contextlib
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from depbump.ai.file_tools import Folder
from depbump.apply.output import readable
from depbump.records.errors import Unreadable
from depbump.system import git
from depbump.system.repo import Repo
from depbump.system.workers import once

LARGEST = 1 << 20
HIDDEN = "[hidden]"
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
_NAME = (
    r"(?:secret|passw(?:or)?d|passphrase|pwd|(?<![a-z])pass(?![a-z])|token|credential|salt|dsn|webhook"
    r"|(?:api|access|private|signing|encryption|license|[_-])[_-]?key|auth(?![a-z])|authorization)"
)
_ASSIGNED = rf"""{_NAME}[\w.-]{{0,40}}["'\]]{{0,2}}[ \t]{{0,9}}"""
_ANYWHERE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----)((?:(?!-----END)[\s\S]){1,20000})",
        rf"""({_ASSIGNED}(?::[ \w\[\]|&]{{1,30}}=|:=|=>|[:=]|(?<=["']),(?= ?["']))"""
        r"""\s{0,40}(?:\(\s{0,40})?[bru]?(?P<q>["'`]))"""
        r"((?:\\.|(?!(?P=q))[^\n\\]){1,2000})(?=(?P=q))",
        r"""(auth ?[=:] ?[(\[]["'][^"'\n]{0,99}["'], ?["'])([^"'\n]+)""",
        rf"""([?&](?:\w{{0,20}}{_NAME}|key|sig|signature)=)([^&\s"'`{{$]+)""",
        r"(\b(?:bearer|basic) )((?=[\w.~+/=-]{0,99}\d)[\w.~+/=-]{12,})",
        r"()(?<![\w-])((?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox\w-|npm_|pypi-|AIza|eyJ)"
        r"(?=[\w.-]{0,99}\d)[\w.-]{20,}|(?-i:A[KS]IA[A-Z\d]{16}))",
        r"()(?<![\w+-])((?=[a-z+]{0,31}\d[a-z+]{0,31}\d)[a-z\d+]{32,}[\w+/=-]{0,2000})",
    )
]
_IN_CONFIG = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"({_ASSIGNED}:[ \t]{{0,9}}[|>][+-]?(?=\n(?P<indent> +)))((?:\n(?P=indent).*)+)",
        rf"({_NAME}[\w.-]{{0,40}}[\"']?,?\s{{1,40}}[\"']?value[\"']?: ?)(.+)",
        rf"""({_ASSIGNED}[:=][ \t]{{0,9}})(?![ \t"'|>{{\[])(.+)""",
        rf"((?:--|\bENV )[\w-]{{0,40}}{_NAME}[\w-]{{0,40}} )(\S+)",
    )
]


def redact(text: str, *, is_config: bool = False) -> str:
    """Return a text with its secrets hidden. Its lines keep their numbers."""
    for pattern in _ANYWHERE + _IN_CONFIG if is_config else _ANYWHERE:
        text = pattern.sub(_hide, text)
    return readable(f"|{text}|")[1:-1]  # the bars keep blank lines at either end


def _hide(found: re.Match[str]) -> str:
    return found[1] + HIDDEN + "\n" * found[found.re.groups].count("\n")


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
