"""A package's published files as folders for an agent: each version, and the difference between them."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import Folder
from depbump.api.reading import Registry
from depbump.records.errors import Unreadable
from depbump.system.archives import Archive, LooseFiles

MOST_SEARCHED = 2000
"""Files. A large archive is read by range, so each may cost a request."""
SOURCE_ARCHIVE = 30 << 20
MOST_COMPARED = 20_000
"""Lines of one file. Comparing takes more than linear time."""
COMPILED = re.compile(r"\.(so(\.\d+)*|pyd|dll|dylib|a|exe|node|wasm|jar)$|\.data/scripts/")
TEST = re.compile(r"(^|/)(tests?|testing|specs?|__tests__)/|(^|/)test_[^/]*$|[._-](test|spec)\.\w+$")
_NO_TEXT = re.compile(rf"{COMPILED.pattern}|\.(png|jpe?g|gif|ico|woff2?|gz|zip|mo|map)$")
_BRACES = re.compile(r"\.([cm]?[jt]sx?|json|rs|go)$")
"""Files in which an indent means nothing."""
_INSTALLERS_OWN = re.compile(r"\.dist-info/")
"""Its name holds the version, so each of its files would show as changed."""


class ArchiveFolder(Folder):
    """One archive, which is opened when it is first read."""

    def __init__(self, opener: Callable[[], Archive | None]) -> None:
        self._opener = opener

    @cached_property
    def archive(self) -> Archive:
        return self._opener() or LooseFiles("no archive", "", dict)

    @property
    def names(self) -> Collection[str]:
        return self.archive.names

    def read(self, name: str) -> bytes:
        if name not in self or _NO_TEXT.search(name):
            raise Unreadable(name, "there is no such text file. Read a folder to list it.")
        return self.archive.read(name)

    def text_or_nothing(self, name: str) -> str:
        return self.text(name) if name in self and not _NO_TEXT.search(name) else ""

    def worth_searching(self, names: list[str], text: str) -> list[str]:
        readable = [name for name in names if name in self and not _NO_TEXT.search(name)]
        if len(readable) > MOST_SEARCHED:
            raise RejectedClaim(f"That is {len(readable)} files. Search within a smaller folder.")
        self.archive.prefetch(readable)
        return readable

    def close(self) -> None:
        self.__dict__.pop("archive", None)


class DiffFolder(Folder):
    """The files that differ between two archives, each as a unified diff."""

    def __init__(self, old: ArchiveFolder, new: ArchiveFolder) -> None:
        self.old, self.new = old, new

    @classmethod
    def of(cls, opener: Callable[[str], Archive | None], old: str, new: str) -> "DiffFolder":
        """Compare the archives that `opener` gives for two versions."""
        return cls(ArchiveFolder(lambda: opener(old)), ArchiveFolder(lambda: opener(new)))

    @cached_property
    def names(self) -> Collection[str]:
        old, new = self.old.archive, self.new.archive
        return dict.fromkeys(
            name
            for name in sorted({*old.names, *new.names})
            if not _INSTALLERS_OWN.search(name)
            and not (name in old and name in new and old.checksum(name) == new.checksum(name))
        )

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Unreadable(name, "is not among the files that changed. Read the folder to list them.")
        old, new = (side.text_or_nothing(name).split("\n") for side in (self.old, self.new))
        if _NO_TEXT.search(name) or max(len(old), len(new)) > MOST_COMPARED:
            raise Unreadable(name, "has changed, but is too long to compare, or is not text.")
        return "\n".join(unified(list(enumerate(old, 1)), list(enumerate(new, 1)), name)).encode(
            errors="replace"
        )

    def worth_searching(self, names: list[str], text: str) -> list[str]:
        holding = {
            name
            for side in (self.old, self.new)
            for name in side.worth_searching(names, text)
            if text in side.text(name).lower()
        }
        return sorted(holding, key=lambda name: (bool(TEST.search(name)), name))

    def joined(self, names: Iterable[str], prefix: str) -> str:
        """Return the diffs of those files that are text, each under its name with this prefix."""
        texts = [name for name in names if not _NO_TEXT.search(name)]
        for side in self.old, self.new:
            side.archive.prefetch(texts)
        return "\n".join(f"=== {prefix}{name}\n{self.text(name)}" for name in texts)

    def close(self) -> None:
        self.old.close()
        self.new.close()


class PackageMove:
    """The two versions of a package that moves, for reading."""

    def __init__(self, registry: Registry, name: str, old: str, new: str) -> None:
        self.name, self.old_version, self.new_version = name, old, new
        self.diff = DiffFolder.of(lambda version: registry.archive(name, version), old, new)
        self.sources = DiffFolder.of(
            lambda version: registry.source_archive(name, version, SOURCE_ARCHIVE), old, new
        )

    def folders(self, prefix: str = "@") -> dict[str, Folder]:
        return {f"{prefix}old/": self.diff.old, f"{prefix}new/": self.diff.new, f"{prefix}diff/": self.diff}

    def changed_tests(self, words: Collection[str]) -> str:
        """Return the changes to the package's own tests that mention any of these words."""
        diff = self.diff if any(map(TEST.search, self.diff.names)) else self.sources
        if not diff.old.names or not diff.new.names:
            return "Its archives hold no tests."
        tests = [name for name in diff.names if TEST.search(name)][:MOST_SEARCHED]
        mention = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b")
        sections = []
        for side in diff.old, diff.new:
            side.archive.prefetch(tests)
        # A test that was altered or removed shows a change in what used to work. A new one seldom does.
        for name in tests:
            old = diff.old.text_or_nothing(name)
            if mention.search(old) and old.count("\n") < MOST_COMPARED:
                hunks = re.split(r"\n(?=@@ )", diff.text(name))
                kept = [hunk for hunk in hunks if "\n-" in hunk and mention.search(hunk)]
                sections += [f"=== {name}", *kept] if kept else []
        self.sources.close()
        return "\n".join(sections) or "No test of the names that the repo uses was altered."


def unified(
    old: Sequence[tuple[int, str]], new: Sequence[tuple[int, str]], path: str, context: int = 3
) -> list[str]:
    """Return a unified diff between two lists of numbered lines, in which a change of style is no change."""
    rows = []
    before, after = ([_without_style(text, path) for _, text in lines] for lines in (old, new))
    matcher = difflib.SequenceMatcher(None, before, after)
    for group in matcher.get_grouped_opcodes(context):
        starts = ((old, group[0][1]), (new, group[0][3]))
        first_old, first_new = (lines[at][0] if at < len(lines) else 0 for lines, at in starts)
        rows.append(f"@@ -{first_old} +{first_new} @@")
        for change, start, end, low, high in group:
            if change == "equal":
                rows += [f" {text}" for _, text in new[low:high]]
            else:
                rows += [f"-{text}" for _, text in old[start:end]] + [f"+{text}" for _, text in new[low:high]]
    return rows


def _without_style(line: str, path: str) -> str:
    """Return a line without what formatters change: the kind of quotes, a last semicolon, and layout."""
    bare = line.rstrip().removesuffix(";")
    bare = bare if '"' in bare else bare.replace("'", '"')  # with both kinds, one may be a string's content
    return (
        re.sub(r"^(?:var|let) ", "const ", bare.lstrip().removesuffix(",")) if _BRACES.search(path) else bare
    )
