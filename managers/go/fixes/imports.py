"""Adds and removes the imports of a Go file as its edits need them."""

import re

from depbump.records.findings import Edit

from ...analysis.node_edits import NodeEditor
from ...common import syntax
from ..code.model.types import is_standard, likely_name
from ..sources import Import, Source


class ImportEditor(NodeEditor):
    def __init__(self, source: Source) -> None:
        super().__init__(source.path, source.text)
        self.source = source
        self._specs = sorted(
            syntax.captures("go", "(import_spec) @it", source.root).get("it", []),
            key=lambda one: one.start_byte,
        )

    def qualifier(self, paths: list[str], name: str) -> tuple[str, list[Edit]] | None:
        """Return how the file can name a package, and the edits that import it. None if its name is taken.

        Any of `paths` may import the package already. The last is the one to write.
        """
        for one in self.source.imports:
            if one.path in paths and one.alias != "_":
                return "" if one.alias == "." else f"{one.alias or name}.", []
        taken = {one.alias or likely_name(one.path) for one in self.source.imports}
        if name in taken or re.search(
            rf"(?<![\w./\"]){name}(, \w+)* :=|[(,] ?{name} [\w*\[]", self.source.text
        ):
            return None
        return (f"{name}.", [self._addition(paths[-1])]) if self._specs else None

    def _addition(self, path: str) -> Edit:
        """Insert an import where gofmt would sort it among those of its kind."""
        listed = list(zip(self.source.imports, self._specs, strict=False))
        alike = [pair for pair in listed if is_standard(pair[0].path) == is_standard(path)] or listed
        earlier = [spec for one, spec in alike if one.path < path]
        spec = earlier[-1] if earlier else alike[0][1]
        is_grouped = spec.parent and spec.parent.type == "import_spec_list"
        new_line = f'\t"{path}"\n' if is_grouped else f'import "{path}"\n'
        start = self.lines.starts[min(spec.start_point[0] + bool(earlier), len(self.lines.starts) - 1)]
        return self.between(start, start, new_line)

    def removal(self, one: Import, is_rewritten: bool) -> Edit:
        """Return the edit that drops an import. One whose path is also being rewritten becomes blank."""
        spec = self._specs[self.source.imports.index(one)]
        start, end = self.lines.starts[one.line - 1], self.lines.text.find("\n", self.end(spec)) + 1
        is_alone = re.fullmatch(r'\s*(import )?(\w+ )?"[^"]+"\s*(//.*\s)?', self.lines.text[start:end])
        if is_alone and not is_rewritten:
            return self.between(start, end, "")
        return self.between(self.start(spec), self.lines.offset(one.line, one.column - 1), "_ ")
