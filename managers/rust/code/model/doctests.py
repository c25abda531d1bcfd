"""Shows the examples in doc comments as Rust files, with each character where it stands."""

import re
from collections.abc import Collection

from depbump.system.files import Files

_DOC = re.compile(r"\s*//[/!] ?")
_FENCE = re.compile(r"\s*(?:```+|~~~+)(.*)")
_COMPILED = re.compile(r"(rust|no_run|should_panic|edition\d+|test_harness|standalone_crate|[\s,])*")


class DocTests(Files):
    """Shows each example as the body of a function, and blanks all else."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @property
    def names(self) -> Collection[str]:
        return self.files.names

    def read(self, name: str) -> bytes:
        source = self.files.text(name)
        lines, state = [], "prose"
        for written in source.split("\n") if "```" in source or "~~~" in source else ():
            mark = _DOC.match(written)
            is_doc = mark or not name.endswith(".rs")
            code = " " * mark.end() + written[mark.end() :] if mark else written
            if is_doc and (fence := _FENCE.match(code)):
                opens = state == "prose" and _COMPILED.fullmatch(fence[1])
                lines.append("fn example() {" if opens else ";}" if state == "code" else "")
                state = "code" if opens else "other" if state == "prose" else "prose"
            else:
                lines.append(re.sub(r"^(\s*)#( |$)", r"\1 \2", code) if is_doc and state == "code" else "")
        return "\n".join([*lines, ";}" if state == "code" else ""]).encode()
