"""What the comments and the messages of one version say of a name. It reads text, and needs no model."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache, cached_property
from itertools import islice

from depbump.records.errors import DepbumpError
from depbump.system.archives import Archive

from ...common.paths import TEST_FOLDER
from ..code.source import DECLARATIONS, SCRIPTS

LARGEST_FILE, MOST_BYTES = 2_000_000, 16_000_000
MOST_MENTIONS, LONGEST_COMMENT = 300, 6000
FEWEST_WORDS, ALIKE, ALL_BUT_EQUAL = 4, 0.8, 0.97
_COPY = re.compile(r"[./](umd|min|iife|global|production)[./]|(^|/)(locales?|examples?|docs?)/")
_DEFINES = re.compile(
    rb"\s{0,99}(?://.*\s{0,99})?(?:(?:export|declare|default|async|static|get|set|public|protected|readonly"
    rb"|abstract|function\*?|class|interface|type|enum|const|let|var) ){0,5}(?:[\w$]+\.){0,3}([\w$]+)"
)
_ADVISES = re.compile(rb"(?i)deprecat|instead|renamed|removed|replaced|moved to")
_DEPRECATES = re.compile(
    r"(?is)@deprecated\b(.*?)(?:\n\s*@|\Z)|\b(?:is|been|was) deprecated\b(.*?)(?:\n\n|\Z)"
)


class Remarks:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.messages = cache(lambda name: list(self._messages(name)))  # each line that has a name asks
        self.described_alike = cache(self._described_alike)

    @cached_property
    def _files(self) -> list[bytes]:
        """Its declarations and its code. The largest files are left out first: bundles repeat the rest."""
        found: list[bytes] = []
        with suppress(DepbumpError):  # advice is not worth failing for
            names = (one for one in self.archive.names if one.endswith((*SCRIPTS, *DECLARATIONS)))
            wanted = (one for one in names if not TEST_FOLDER.search(one) and not _COPY.search(one))
            total, chosen = 0, set()
            for size, name in sorted((self.archive.checksum(one)[0], one) for one in wanted):
                if size < LARGEST_FILE and (total := total + size) < MOST_BYTES:
                    chosen.add(name)
            found = [self.archive.read(one) for one in self.archive.names if one in chosen]  # in packed order
        return found

    @cached_property
    def _comments(self) -> dict[str, dict[bytes, None]]:
        """By name, the documentation above each of its definitions."""
        found: dict[str, dict[bytes, None]] = defaultdict(dict)
        for code in self._files:
            end = 0
            while (start := code.find(b"/**", end)) >= 0 and (end := code.find(b"*/", start + 2)) >= 0:
                if named := _DEFINES.match(code, end + 2):
                    found[named[1].decode()][code[start + 3 : end][:LONGEST_COMMENT]] = None
        return dict(found)

    def deprecations(self, name: str) -> Iterator[tuple[str, bool]]:
        """Yield what comments say against the name, and whether they say it of all that is so named."""
        found = [_DEPRECATES.search(_prose(one)) for one in self._comments.get(name, ())]
        yield from dict.fromkeys((one[1] or one[2] or "", all(found)) for one in found if one)

    def _messages(self, name: str) -> Iterator[tuple[str, str]]:
        """Yield the rest of each message that starts with the name and gives advice, with the owner it names.

        A helper that is given the old name and the new, as in `deprecated("a", "b")`, stands for such a one.
        """
        word = re.escape(name.encode())
        mention = re.compile(rb"%b(?![\w$]|\.[a-z])" % word)
        opening = re.compile(rb"""(?:["'`]|\. )[^"'`]{0,40}?["'`]?(?<![\w$])(?<![uU]se )(?<!to )\Z""")
        helper = re.compile(rb"""(?i)(?:deprecat|renam)\w*\((?:[\w.]+, ?)?["'][\w.#]*(?<![\w$])\Z""")
        seen = set()
        for code in self._files:
            for found in islice(mention.finditer(code), MOST_MENTIONS):
                before = code[max(found.start() - 120, 0) : found.start()].rpartition(b"\n")[2]
                rest = re.sub(rb"""["'`]\s*\+\s*["'`]""", b"", code[found.end() : found.end() + 400])
                rest = re.split(rb"""\n|["'`]\s*[),;]""", rest)[0]
                successor = re.match(
                    rb"""["'], ?["']([\w$.#]+)(?:\(\))?["']""", code[found.end() : found.end() + 80]
                )
                if successor and helper.search(before):
                    rest = b"Use `%b` instead." % successor[1]
                elif not (_ADVISES.search(before + rest) and opening.search(before)):
                    continue
                if (before[-20:], rest) not in seen and not before.lstrip().startswith((b"*", b"/")):
                    seen.add((before[-20:], rest))
                    owner = re.search(rb"([\w$]+)(?:\.prototype)?(?:[.#]|: \.)\Z", before)
                    # In a message on `a.old`, `a.b` has the same owner, whatever the repo calls that.
                    rest = (
                        re.sub(rb"\b%b\.(?=\w+\b(?!\.\w|\(\w))" % re.escape(owner[1]), b".", rest)
                        if owner
                        else rest
                    )
                    yield rest.decode(errors="replace").replace("\\", ""), owner[1].decode() if owner else ""

    def _described_alike(self, name: str, new: "Remarks") -> str | None:
        """Return the name that the new version documents in the words that this one had for `name`."""
        ratio, successor = new._nearest(self._descriptions.get(name, []), name)
        if not successor or successor in self._comments:  # one that stood beside it must be all but equal
            return successor if ratio >= ALL_BUT_EQUAL else None
        return successor if self._nearest(new._descriptions[successor], successor)[1] == name else None

    @cached_property
    def _descriptions(self) -> dict[str, list[tuple[str, ...]]]:
        """The words before a comment's first tag, without the name that it describes."""
        found = {}
        for name, comments in self._comments.items():
            openings = (re.split(rb"\s@\w", one)[0][:600].decode(errors="replace") for one in comments)
            described = {tuple(re.findall(r"\w+", one.replace(name, "").lower())) for one in openings}
            found[name] = sorted(one for one in described if len(one) >= FEWEST_WORDS)[:4]
        return found

    def _nearest(self, descriptions: list[tuple[str, ...]], own: str) -> tuple[float, str | None]:
        """Return the one other name that is described most like this, with how alike they are."""
        ratios: dict[str, float] = {}
        for wanted in descriptions:
            words = set(wanted)
            for name, others in self._descriptions.items():
                for other in others:
                    if name != own and len(words.intersection(other)) >= len(words) * 0.6:
                        ratio = SequenceMatcher(None, wanted, other, autojunk=False).ratio()
                        ratios[name] = max(ratio, ratios.get(name, 0))
        best = max(ratios.values(), default=0)
        names = [name for name, ratio in ratios.items() if ratio == best >= ALIKE]
        return (best, names[0]) if len(names) == 1 else (0, None)


def _prose(comment: bytes) -> str:
    """Return a comment without its stars, and with each link to a name as that name in backticks."""
    plain = re.sub(r"(?m)^[ \t]*\* ?", "", comment.decode(errors="replace"))
    return re.sub(r"\{@link(?:code)? ([^{}|\s]*)[^{}]*\}|\[(`[^`]*`)\]\([^()]*\)", _linked, plain)


def _linked(link: re.Match[str]) -> str:
    return link[2] or f"`{link[1]}`"
