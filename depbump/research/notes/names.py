"""The API names that an entry is about, and the replacement that it states."""

import functools
import re

MOST = 40
_NAME = r"[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*"
_THING = rf"(`[^`]{{1,200}}`|(?=[\w.]{{0,60}}(?:[a-z][A-Z_]|\w\.\w|\(\))){_NAME}(?:\(\))?)"
_FILL = r"(?:(?:the|a|an|new|using|public|API|method|function|option|argument|parameter|class),? ){0,4}"
_NEW = _FILL + _THING
_REPLACEMENTS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:in favou?r of|(?:[Rr]eplaced|[Ss]uperseded) (?:by|with)|(?:[Rr]enamed|[Mm]oved) to) {_NEW}",
        rf"\b(?:[Rr]enamed?|[Mm]oved?|[Rr]eplaced?) [^;]{{1,120}}? (?:to|with|by|as) {_NEW}",
        rf"\b(?:[Uu]se|[Uu]sing|[Cc]all|[Pp]refer|[Ii]mport|[Pp]ass) {_NEW}[^.;]{{0,60}}? instead(?! of)",
        rf"(?:[.;,(-] ?|[Pp]lease |should |[Ii]nstead,? )(?:[Uu]se|[Pp]refer|[Ss]witch to) {_NEW}",
        rf"`(?: is now(?: called| named)?| ?(?:->|=>|→)) ?{_THING}(?=[.,;]|$| \()",
    )
]
_CODE = re.compile(r"`([^`]{1,200})`")
_WORD = re.compile(rf"[(\[*\"']*\.?(--[a-z][\w-]+|{_NAME})(\(\))?(?![\w/@-])")
_QUOTED = re.compile(r"[*'\"](\w+)[*'\"](?= (?:arg|param|option|keyword|kwarg))")
_SHAPED = re.compile(r"\w[._#]\w|::|^__[a-z]|^_[a-z]+$|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^--|\w\(\)")
_CREDIT = re.compile(r"(?:Thanks?|Contributed by|Patch by|courtesy)\b[^.]{0,80}")
_FILE = re.compile(r"\.(?:md|rst|txt|py[ic]?|[cm]?[jt]sx?|toml|ya?ml|cfg|ini|html|com|org|io|lock|rs|go)$")
_RAISED = re.compile(
    r"(?<!no longer )(?<!not )(?<!n't )\b(?:[Rr]aise[sd]?|[Tt]hrows?) (?:an? )?`?[\w.]*(?:Error"
    r"|Exception)\b`?"
    r"|\b(?:instead of|rather than) (?:an? )?`?(?:Value|Type|Key|Index|Attribute|Runtime|Range|OS|)Error\b`?"
    r"|`?\b(?:PEP|RFC|CVE|CWE)-?\d[\d-]*`?"
)
"""What an entry only mentions: a repo need not hold the new error or a standard's number to be affected."""
_ADVICE = re.compile(
    r"(?:(?:[.;,(]| -{1,2}|\u2014) ?(?:[Pp]lease |explicitly |[Ii]nstead,? )?(?:[Uu]se|[Pp]refer|[Ss]ee"
    r"|(?:[Ss]witch|[Mm]igrate) to)|in favou?r of) (?:`[^`]*`|\.(?=\w)|[^.;`\n])*"
)
"""What to do instead. The names in it are not what changes."""
_OWN_ERRORS = frozenset("Error TypeError RangeError ValueError KeyError AttributeError RuntimeError".split())
"""Those of the languages themselves, which no package changes."""
_VALUES = frozenset(
    "True False None true false null nil undefined NaN self this str int float bool bytes dict list tuple "
    "object string number boolean void async await import class".split()
)
"""The language's own words, unless they are called."""
_PRODUCTS = frozenset(
    "e.g i.e github gitlab pypi pypy cpython javascript typescript macos ios nodejs node.js openssl "
    "postgresql mysql sqlite commonjs ipv4 ipv6 oauth freebsd x86_64 jsdoc graphql mariadb webassembly "
    "kib mib gib libressl boringssl".split()
)


def replacement(text: str) -> str | None:
    """Return the code that an entry says to use in place of the old, if it says so."""
    for pattern in _REPLACEMENTS:
        if (match := pattern.search(text[:1500])) and _in_code(match[1].strip("`")):
            return match[1].strip("`").removesuffix("()")
    return None


def mentioned(text: str) -> list[str]:
    """Return the names in code spans, and the words outside them that only code would spell so."""
    names = []
    for index, part in enumerate(_CODE.split(_RAISED.sub(_unless_within_code, text[:3000]))):
        names += _in_code(part.strip()) if index % 2 else _in_prose(part)
    return [name for name in dict.fromkeys(names) if name not in _OWN_ERRORS][:MOST]


def changed(text: str) -> list[str]:
    """Return the names that an entry on a change mentions outside its advice."""
    return mentioned(_ADVICE.sub(_unless_within_code, text[:3000]))


def _unless_within_code(found: re.Match[str]) -> str:
    return found[0] if found[0].count("`") % 2 else ""


def renamed(old: str, new: str) -> tuple[list[str], str | None]:
    """Return the old names and the replacement in two cells of a table, which need no backticks."""
    sole = re.fullmatch(rf"`([^`]+)`|({_NAME})(?:\(\))?", new)
    is_name = sole and (sole[1] or _SHAPED.search(new))
    return mentioned(old) or _in_code(old), new.strip("`").removesuffix("()") if is_name else None


def apart_from(names: list[str], text: str, replacement: str) -> list[str]:
    """Return `names` without the replacement's own, unless the text also gives them as the old form."""
    new = _in_code(replacement)
    elsewhere = mentioned("".join(text.rsplit(replacement, 1))) if "(" in replacement else []
    return [name for name in names if name not in new or name in elsewhere]


def _in_prose(text: str) -> list[str]:
    words = map(_WORD.match, filter(_may_be_code, _CREDIT.sub("", text).split()))
    names = [word[1] for word in words if word and _SHAPED.search(word[0]) and not _FILE.search(word[1])]
    return [name for name in names if name.lower() not in _PRODUCTS] + _QUOTED.findall(text)


@functools.lru_cache(1 << 14)
def _may_be_code(word: str) -> bool:
    return "://" not in word and bool(_SHAPED.search(word))


@functools.lru_cache(4096)
def _in_code(code: str) -> list[str]:
    """Return the names in a code span: `a.b(c, d=1)` is about `a.b` and its keyword `d`."""
    if code in _VALUES or re.fullmatch(r"(?=.*\d)[0-9a-f]{7,40}|v?\d.*|https?:.*", code):
        return []
    if path := re.fullmatch(
        r"(?:--?|@)?[A-Za-z][\w.]*(?:[-/][\w.@]+)+|--?[A-Za-z]\w*", code.partition("=")[0]
    ):
        return [path[0]]
    if imported := re.fullmatch(r"from ([\w.]+) import (\w+)", code):
        return [f"{imported[1]}.{imported[2]}"]
    code = re.sub(r"^(?:new |await |import |[~@.*&<'\"]+)|<[^<>]*>(?=::|$)", "", code)
    head = re.match(rf"({_NAME})(?:$|\.?[(\[<!'\"]|\.?\*|/?>| ?[=:])", code)
    if not head:
        return []
    return [head[1], *re.findall(r"(?:[(,{] ?(?=\w+ ?[=:][^=:])|\)\.)([A-Za-z_]\w*)", code)]
