"""Takes the code out of components, pages, templates and Markdown, with every line and column in place."""

import re
from collections.abc import Iterator

COMPONENTS = ".vue", ".svelte", ".astro", ".mdx", ".svx", ".riot"
"""Their markup can use what their scripts import."""
_DOCUMENTS = ".md", ".mdx", ".svx"
MARKUP = (
    *COMPONENTS,
    *".md .html .htm .xhtml .ejs .hbs .handlebars .mustache .njk .liquid .twig .jinja .jinja2 .j2".split(),
    *".erb .php .cshtml .razor .jsp .heex .eex .tmpl .gohtml .tpl .webc".split(),
)
_SCRIPT = re.compile(
    r"""(?is)<!--.*?(?:-->|\Z)|<(script|style)\b((?>(?:[^<>"']|"[^"]*+"|'[^']*+')*))>(.*?)(?:</\1|\Z)"""
)
_NOT_JAVASCRIPT = re.compile(
    r"""(?i)\btype=["']?(?!module|["']|(text|application)/(java|type|ecma|babel|jsx))"""
)
_SHOWN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(pre|code|textarea|style)\b.*?(?:</\1|\Z)")
_FRONT_MATTER = re.compile(r"(?s)\A\s*+---\n(.*?)\n---")
_SAMPLE = re.compile(r"(?ms)^[ \t>]*+(`{3,}+|~{3,}+).*?(?:^[ \t>]*+\1|\Z)|`[^`\n]*+`|^(?: {4}|\t)<script\b")
_MODULE_CODE = re.compile(
    r"""(?m)^(?:import\s(?=[\w$*{"'][^.]{0,500}?["'])|export\s(?=[a-z{*])).*(?:\n.+)*"""
)
_PLACEHOLDER = re.compile(r"\{\{.{0,300}?\}\}|<[%?].{0,300}?[%?]>|(\{%.{0,300}?%\})")
_CHAIN = re.compile(
    r"""(?<![\w$./-])(?:(?:import|require)\((["'])[^"'\n]*+\1\)|([\w$]++)(?>(?:\.[a-zA-Z_$][\w$]*+)*))"""
)
_BOUND = re.compile(r"(?:\b(?:import|as|const|let|var|function)\s++|[{,]\s*+)([a-zA-Z_$][\w$]*+)")
_RESERVED = frozenset(
    "if else for while do switch case default break continue return function class const let var new try"
    " catch finally throw await async yield import export in of with delete typeof void type enum".split()
)


def code_of(path: str, content: str) -> str:
    """Return the file with all but its code blanked.

    In a component's markup, each chain of names such as `a.b` is kept as a statement, so that it is followed.
    """
    visible = _SAMPLE.sub(lambda sample: _blank(sample[0]), content) if path.endswith(_DOCUMENTS) else content
    pieces = [(start, content[start:end]) for start, end in sorted(_code_spans(path, visible))]
    if path.endswith(COMPONENTS):
        bound = {name for _, code in pieces for name in _BOUND.findall(code)} - _RESERVED
        outside = _SCRIPT.sub(lambda element: _blank(element[0]), visible)
        pieces += [(one.start(), one[0]) for one in _CHAIN.finditer(outside) if one[1] or one[2] in bound]
    else:
        pieces = [(start, _PLACEHOLDER.sub(_stand_in, code)) for start, code in pieces]
    kept, at = list[str](), 0
    for start, code in sorted(pieces, key=lambda piece: (piece[0], -len(piece[1]))):
        if start >= at:
            kept += _blank(content[at:start]).replace(" ", ";", 1), code
            at = start + len(code)
    return "".join(kept)


def unread_part(path: str, content: str) -> str:
    """Return what is neither read as code, nor plainly prose or a sample. It may be code all the same."""
    if path.endswith(_DOCUMENTS):
        return ""
    code = code_of(path, content).ljust(len(content))
    rest = "".join(written if kept in " ;" else " " for kept, written in zip(code, content, strict=True))
    return _SHOWN.sub("", rest)


def is_typescript(path: str, content: str) -> bool:
    return path.endswith(".astro") or bool(re.search(r"""<script[^>]{0,200}lang=["']?ts""", content))


def _code_spans(path: str, content: str) -> Iterator[tuple[int, int]]:
    for element in _SCRIPT.finditer(content):
        if (element[1] or "").lower() == "script" and not _NOT_JAVASCRIPT.search(element[2]):
            yield element.span(3)
    if path.endswith(".astro") and (front := _FRONT_MATTER.match(content)):
        yield front.span(1)
    if path.endswith(_DOCUMENTS):
        yield from (block.span() for block in _MODULE_CODE.finditer(content))


def _stand_in(placeholder: re.Match[str]) -> str:
    """Return a name in place of a template's value, and nothing in place of its statement."""
    return (" " if placeholder[1] else "_") * len(placeholder[0])


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
