"""The API names that an entry is about, and the replacement that it states."""

import re

MOST = 40
_NAME = r"[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*"
_THING = rf"(`[^`]{{1,200}}`|(?=[\w.]{{0,60}}(?:[a-z][A-Z_]|\w\.\w|\(\))){_NAME}(?:\(\))?)"
_ARTICLE = r"(?:(?:the|a|an|new|using|public|API|method|function|option|argument|parameter|class),? ){0,4}"
_REPLACEMENTS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:in favou?r of|(?:[Rr]eplaced|[Ss]uperseded) (?:by|with)|(?:[Rr]enamed|[Mm]oved) (?:in)?to) {_ARTICLE}{_THING}",
        rf"\b(?:[Rr]enamed?|[Mm]oved?|[Rr]eplaced?) [^;]{{1,120}}? (?:to|with|by|as) {_ARTICLE}{_THING}",
        rf"\b(?:[Uu]se|[Uu]sing|[Cc]all|[Pp]refer|[Ii]mport|[Pp]ass) {_ARTICLE}{_THING}[^.;]{{0,60}}? instead(?! of)",
        rf"(?:[.;,(-] ?|[Pp]lease |should |[Ii]nstead,? )(?:[Uu]se|[Pp]refer|[Ss]witch to|[Mm]igrate to) {_ARTICLE}{_THING}",
        rf"`(?: is now(?: called| named)?| ?(?:->|=>|→)) ?{_THING}(?=[.,;]|$| \()",
        rf"^`[^`]+` \| {_THING}$",
    )
]
_HINT = re.compile(
    r"favou?r|eplace|uperseded|ename|[Mm]ove|instead|[Uu]se |refer|witch to|igrate to|is now|->|=>|→|\|"
)
_CODE = re.compile(r"`([^`]{1,200})`")
_WORD = re.compile(
    rf"(?<![\w@/#.:$-])(?:(--[a-z][\w-]+)|[*'\"](\w+)[*'\"](?= (?:arg|param|option|keyword|kwarg))|({_NAME})(\()?(?![\w/@-]))"
)
_SHAPED = re.compile(r"\w[._#]\w|::|^_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_ASIDE = re.compile(
    r"https?://\S+|\b(?:[Tt]hanks?|[Cc]ontributed by|[Pp]atch by|courtesy)\b[^.]{0,80}|\bby @\S+"
)
_FILE = re.compile(r"\.(?:md|rst|txt|py[ic]?|[cm]?[jt]sx?|toml|ya?ml|cfg|ini|html|com|org|io|lock|rs|go)$")
_NOT_NAMES = frozenset(
    "true false none null nil undefined nan self this str int float bool bytes dict list tuple object string number "
    "boolean void async await import from def class const let var new return e.g i.e github gitlab pypi pypy "
    "cpython javascript typescript macos ios nodejs openssl postgresql mysql sqlite commonjs ipv4 ipv6 oauth "
    "freebsd x86_64 jsdoc graphql mariadb webassembly".split()
)


def replacement(text: str) -> str | None:
    if _HINT.search(text):
        for pattern in _REPLACEMENTS:
            if (match := pattern.search(text[:1500])) and mentioned(f"`{match[1].strip('`')}`"):
                return match[1].strip("`").removesuffix("()")
    return None


def mentioned(text: str, replaced_by: str | None = None) -> list[str]:
    """Code spans that hold a name, and words outside them that only code would spell so."""
    names = []
    for index, part in enumerate(_CODE.split(text[:3000])):
        if index % 2:
            names += [] if part.removesuffix("()") == replaced_by else _in_code(part.strip())
        else:
            names += [name for name in _in_prose(_ASIDE.sub(" ", part)) if name != replaced_by]
    return [name for name in dict.fromkeys(names) if name.lower() not in _NOT_NAMES][:MOST]


def _in_prose(text: str) -> list[str]:
    return [
        flag or quoted or word
        for flag, quoted, word, call in _WORD.findall(text)
        if not word or ((_SHAPED.search(word) or (call and f"{word}()" in text)) and not _FILE.search(word))
    ]


def _in_code(code: str) -> list[str]:
    """`a.b(c, d=1)` is about `a.b` and its keyword `d`."""
    if re.fullmatch(r"(?=.*\d)[0-9a-f]{7,40}|v?\d.*|https?:.*", code):
        return []
    if path := re.fullmatch(
        r"(?:--?|@)?[A-Za-z][\w.]*(?:[-/][\w.@]+)+|--?[A-Za-z]\w*", code.partition("=")[0]
    ):
        return [path[0]]
    if imported := re.fullmatch(r"from ([\w.]+) import (\w+)", code):
        return [f"{imported[1]}.{imported[2]}"]
    code = re.sub(r"^(?:new |await |import |[@.*&<'\"]+)|<[^<>]*>(?=::|$)", "", code)
    head = re.match(rf"({_NAME})(?:$|\.?[(\[<!'\"]|\.?\*|/?>| ?[=:])", code)
    if not head:
        return []
    return [head[1], *re.findall(r"(?:[(,{] ?(?=\w+ ?[=:][^=:])|\)\.)([A-Za-z_]\w*)", code)]
