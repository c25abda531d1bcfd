"""Hides secrets by their names and shapes, for text in which their values are not known."""

import re

from depbump.apply.output import readable

HIDDEN = "[hidden]"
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
