"""Finds the images of a Dockerfile: its stages, what it copies from, and its frontend."""

import re
from collections.abc import Iterator

from .references import Reference, Traced

_SETS = {"USER": "User", "ENTRYPOINT": "Entrypoint", "CMD": "Cmd", "WORKDIR": "WorkingDir"}
_HEREDOC = re.compile(r"""(?<![^\s\d])<<-?(["']?)([A-Za-z_]\w*)\1(?!\S)""")
_FROM = re.compile(r"--from=(\S+)|--mount=(?:\S*,)?from=([^\s,]+)")
_INSTRUCTIONS = frozenset(
    "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL STOPSIGNAL"
    " USER VOLUME WORKDIR".split()
)


def references(text: str) -> list[Reference]:
    """Return a Dockerfile's images. Raises `ValueError` if it has a merge conflict."""
    if re.search(r"(?m)^<{7} ", text):
        raise ValueError("conflict")
    header = re.match(r"(?:#[ \t]*\w+[ \t]*=.*\n)*", text)
    directives = {
        one[1].lower(): one for one in re.finditer(r"(\w+)[ \t]*=[ \t]*(\S+)", header[0] if header else "")
    }
    reader = _Stages()
    if syntax := directives.get("syntax"):
        frontend = Traced.at(syntax[2], syntax.start(2))
        reader.found.append(Reference(written=frontend, offset=0, role="copy", platform="$BUILDPLATFORM"))
    escape = "`" if "escape" in directives and directives["escape"][2] == "`" else "\\"
    for first, *words in _instructions(text, escape):
        reader.read(first.text.upper(), words, first.offsets[0])
    if reader.stage:
        reader.stage.role = "run"
    return reader.found


def _instructions(text: str, escape: str) -> Iterator[list[Traced]]:
    """Yield the words of each instruction, without comments and the bodies of here-documents."""
    words: list[Traced] = []
    endings: list[str] = []
    for line in re.finditer(r"(?m)^.*$", text):
        content = line[0].strip()
        if endings and not words:
            endings = endings[1:] if content == endings[0] else endings
        elif content and not content.startswith("#"):
            body = line[0].rstrip().removesuffix(escape)
            words += [
                Traced.at(one[0], line.start() + one.start()) for one in re.finditer(r"\S{1,1000}", body)
            ]
            endings += [found[2] for found in _HEREDOC.finditer(body)]
            if not content.endswith(escape):
                if words and words[0].text.upper() in _INSTRUCTIONS:
                    yield words
                words = []
    if words:
        yield words


class _Stages:
    def __init__(self) -> None:
        self.found: list[Reference] = []
        self.stage: Reference | None = None
        """The image that the current stage is built on, through any earlier stages."""
        self._named: dict[str, Reference | None] = {}
        self._arguments: dict[str, Traced] = {}
        self._has_run = self._has_begun = False

    def read(self, instruction: str, words: list[Traced], offset: int) -> None:
        if instruction == "FROM":
            self._begin(words, offset)
        elif instruction == "ARG" and not self._has_begun:  # a stage's own arguments do not reach a FROM
            for word in words:
                if found := re.fullmatch(r"""(\w+)=(["']?)(.*)\2""", word.text):
                    self._arguments[found[1]] = word.part(*found.span(3)).expanded(self._arguments)
        elif instruction in ("COPY", "RUN"):
            self._has_run |= instruction == "RUN"
            for word in words:
                if (found := _FROM.match(word.text)) and found.lastindex:
                    self._copy(word.part(*found.span(found.lastindex)), word.offsets[0])
        elif self.stage and instruction in _SETS and not self._has_run_before(instruction):
            self.stage.overrides.add(_SETS[instruction])

    def _has_run_before(self, instruction: str) -> bool:
        """Return whether a command has already run with the image's own user or folder."""
        return self._has_run and instruction in ("USER", "WORKDIR")

    def _begin(self, words: list[Traced], offset: int) -> None:
        flags = dict(word.expanded(self._arguments).text.partition("=")[::2] for word in words)
        plain = [word for word in words if not word.text.startswith("--")]
        if not plain:
            return
        image = self._unquoted(plain[0])
        if image.text.lower() in self._named or image.text == "scratch":
            self.stage = self._named.get(image.text.lower())
        else:
            platform = flags.get("--platform", "")
            self.stage = Reference(written=image, offset=offset, role="build", platform=platform)
            self.found.append(self.stage)
        self._has_run, self._has_begun = False, True
        if len(plain) > 2 and plain[1].text.upper() == "AS":
            self._named[plain[2].text.lower()] = self.stage

    def _copy(self, source: Traced, offset: int) -> None:
        image = self._unquoted(source)
        # A bare word is a stage, a later one too, or a context that the build is given.
        if image.text.lower() not in self._named and re.search("[:/@]", image.text):
            self.found.append(Reference(written=image, offset=offset, role="copy"))

    def _unquoted(self, word: Traced) -> Traced:
        return (word.part(1, -1) if word.text[0] in "\"'" else word).expanded(self._arguments)
