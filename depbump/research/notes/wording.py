"""The phrases that tell what an entry does, in lower case and with each code span as `_`."""

import functools
import re

_compiled = functools.cache(re.compile)


class Phrases:
    """A test for any of several patterns.

    Each pattern stands under a word that it needs, so that few are ever run, or even compiled.
    """

    def __init__(self, *rules: tuple[str, str]) -> None:
        self.rules = rules

    def __call__(self, text: str) -> bool:
        return any(_compiled(pattern).search(text) for word, pattern in self.rules if word in text)


_OPENING = r"(?:^|[.:;)\]] )"
_START = r"^(?:(?:(?!\. )[^:]){0,60}: ){0,2}(?:[#(\[]{0,2}\d+\W{1,4})?\W{0,4}"
"""Past a topic or a ticket."""
_CLAUSE = r"(?:^|[.:;,)\]] |\band )"
_BEING = r"\b(?:is|are|was|were|been|now|be|and|also) (?:\w+ly |now |also )?"
_GIVING = "add|allow|support|implement|introduc|improv|expos|provid|accept"
_BUT = "instead of", "rather than"
_BANS = "reject refuse forbid disallow prohibit"
_RUNTIME = r"(?:c?python|pypy|node(?:\.?js)?|rustc?|go|typescript|ie|browsers?)"
_NOT_API = (
    r"(?!(?:\w+ ){0,3}(?:unused|unneeded|unnecessary|redundant|duplicat|dead|extra|stray|useless|spurious"
    r"|leftover|superfluous|trailing|internal|us(?:es?|age) of|dependenc|deps|references?|mentions?|warning"
    r"|comment|test|workaround|check|need|restriction|limitation|requirement|debug|link|doc|example|build"
    r"|repo\b|\S+ (?:bounds?|(?:as an? )?depend|link|files?\b|folder"
    r"|usage|references?|checks?\b|polyfill|cruft))|[^.;]{0,40} to fix\b)"
)
_TROUBLE = (
    r"(?:\w+ly )?(?:crash|fail|hang|leak|panic|break|caus|raise|throw|error|los[et]|warn|need|require|trigger"
    r"|produce|result|report|get|block|deadlock|segfault|emit|deprecated|corrupt|depend|experimental|necess"
    r"|used\b|quadratic|relies|rely|complain|force)"
    r"|silently|mis|generates? an? (?:error|warning)|[^.;]{0,80}(?:incorrect|erroneous|mistaken|wrong"
    r"|accidental|unnecessar|unintent|spurious|twice|more than once|false positive)"
)
_KINDER = r"(?!\w* (?:an? )?(?:more )?(?:better|clear|descriptive|helpful|informative|friendl|warning))"
_DEMAND = (
    r"(?:raise|throw|reject|require|return|default|error|fail|panic|expect|enforce|validate|ignore|only"
    r"|an error|keyword|async|private|read-only|immutable|mandatory|refuse)"
)
_GAIN = (
    r"(?:\w+ly )?(?:support|accept|allow|work|ha(?:s|ve)|include|provide|offer|expose|export|handle|show"
    r"|display|run|available|possible|be |can|faster|more|much|able|optional|documented|tested|compatible"
    r"|public|implement|ship|recogni[sz]e|install|fixed|understand|detect|build|built|publish|typed|permit)"
    r"|distributed|bundle"
    r"|(?!im|un|non)\w+[ai]ble\b|log|print|say|generic|avoid|also|even|correctly|properly|(?:\w+ )?deprecated"
)

FLAGGED = Phrases(
    ("breaking", r"(?<!non-)(?<!non )(?<!not )(?<!no )\bbreaking(?:[ -]changes?)?[*_]*(?:[:\])!]| - )"),
    ("breaking", r"^\W*(?:\w+ )?(?<!non )(?<!no )breaking\b|\bis a (?:\w+ ){0,2}(?<!non )breaking"),
    ("incompatib", r"^\W*backwards?[- ]incompatib|backwards?[- ]incompatible(?! changes)"),
    ("major", r"semver-major|[(\[]major[:)\]]"),
    ("⚠", r"⚠(?!\W*fix)"),
    *((mark, "") for mark in (":warning:", "💥", ":boom:")),
)
"""The author says that it breaks."""

SUPPORT = Phrases(
    ("support", r"\b(?:drop|remov|discontinu|end)(?:p?ed|p?ing|e?s|e)? (?:[\w.]+ ){0,3}support\b"),
    ("support", r"support [^;]{0,70}?(?:removed|dropped|ended|discontinued)|no longer support"),
    ("drop", rf"\bdrop(?:ped|s)? (?:eol )?{_RUNTIME} ?[v<>=]* ?\d"),
    ("remove", rf"\bremoved? (?:eol )?{_RUNTIME} ?[v<>=]* ?\d"),
    ("require", rf"\brequires? (?:at least )?{_RUNTIME} ?[v<>=]* ?\d"),
    ("required", rf"{_RUNTIME} ?[v>=]* ?[\d.]+\+? (?:or \w+ )?is (?:now )?required"),
    ("minim", rf"\bminim(?:um|al) (?!support )(?:\w+ ){{0,2}}(?:{_RUNTIME}|version)"),
    ("now", rf"\bnow \w+ {_RUNTIME} ?[\d.]+\+? (?:and|or) (?:above|later|newer|higher)"),
    ("msrv", ""),
    ("esm", r"esm[- ]only|pure esm"),
)
"""It runs in fewer places."""

UPKEEP = Phrases(
    ("<tool>", r"^(?:\S+ ){0,4}?<tool>|<tool> instead|(?:with|using|to) <tool>"),
    ("doc", r"\b(?:from|in) (?:the )?(?:docs|documentation)|docstring"),
    ("test", r"\b(?:from|in) (?:the |our )?tests|test (?:suite|matrix)|unit tests"),
    ("build", r"\bbuild (?:backend|system|tool|script)"),
    ("ci", r"\bci\b"),
    ("dep", r"\b(?:dev|development|test|testing)[- ]?dep"),
    ("lint", r"\blint(?:er|ing)?\b"),
    *(
        (word, "")
        for word in ("readme", "typo", "badge", "github action", "release process", "git branch", "licens")
    ),
)

GAIN = Phrases(
    ("", rf"{_START}(?:(?:an? )?new|(?:{_GIVING})(?:e|e?s|ed|ing|ements?)?)\b(?! only|\()"),
    ("possible", r"now possible|made? (?:it )?possible"),
    (
        "now",
        r"\bcan now(?! only)|\bnow (?:\w+ly |also )?(?:support|accept|allow|ha(?:s|ve) an?)(?![^.;]*\bonly)",
    ),
)
"""Of a first sentence."""

BREAKS = Phrases(
    ("remov", rf"{_CLAUSE}remov(?:e[ds]?|ing) {_NOT_API}"),
    ("remov", rf"(?:{_BEING}|` (?:\w+ )?)removed\b(?! from the (?:doc|readme))|\w removed\W*$|removal of"),
    ("drop", rf"{_OPENING}drop(?:ped|s)? {_NOT_API}|` (?:\w+ )?{_BEING}dropped"),
    ("delete", rf"{_OPENING}delete[ds]? `|` (?:\w+ )?{_BEING}deleted"),
    (
        "renam",
        rf"{_CLAUSE}renam(?:e[ds]?|ing)\b ?{_NOT_API}|(?:{_BEING}|` |ve )renamed|renamed (?:to|from|`)",
    ),
    ("moved", rf"(?:{_BEING}|` )moved (?:to|in)"),
    ("replaced", rf"(?:{_BEING}|` )(?:both |all )?replaced (?:by|with)"),
    ("no longer", rf"no longer (?!{_TROUBLE})"),
    ("more", rf"(?:not|n't) (?!{_TROUBLE})[^.;]{{0,80}}any ?more"),
    ("now", rf"(?<!can )\bnow (?:\w+ly |also |always |be )?(?<!correctly )(?<!properly ){_DEMAND}{_KINDER}"),
    ("must now", ""),
    ("been changed", r"(?:has|have) been changed"),
    *(
        (but, rf"(?:raise|throw|return)(?:s|e?d|ing)? [^.;]{{0,70}}{but} (?!hang|crash)|error {but}")
        for but in _BUT
    ),
    ("default", r"\bdefaults? (?:[^\s:]+ ){0,6}?(?:changed|now)\b|\bnew default|\bnow [^.;]{0,50}by default"),
    ("default", r"(?:chang|switch|updat|increas|reduc|lower|rais|bump)\w* (?:the )?default"),
    ("chang", r"\bchang\w+ (?:the )?(?:behaviou?r|signature|return|semantics|order)"),
    ("behavio", r"behaviou?r(?:al)? (?!can)(?:\w+ ){0,2}(?:change|differs)"),
    ("your ", r"(?:may|might|will|could) (?:need|require|break) (?:\w+ ){0,3}your "),
    ("break", r"\b(?:may|might|could|can) (?:\w+ly )?break\b"),
    ("change", r"\b(?:may|might|will) (?:\w+ )?require (?:\w+ )?changes|\bha(?:ve|s) to change"),
    ("strict", r"\bstricter|more strict|\bstrictly"),
    ("validation", r"(?:add(?:ed|s)?|introduce[ds]?) (?:\S+ ){0,4}validation(?! api| \(| option| func)"),
    ("applies", r"(?:now|also) applies to"),
    ("allow", rf"{_OPENING}(?:don.t|do not) allow"),
    *((verb, rf"{_OPENING}{verb}(?:s|e?d)? ") for verb in f"{_BANS} enforce validate".split()),
    *((verb, rf"\b(?:is|are|now|will be) (?:now )?{verb}(?:e?d|den)\b") for verb in _BANS.split()),
    *((verb, rf"{_OPENING}{verb}(?:s|d)?\b{_KINDER} ") for verb in ("raise", "throw")),
)
"""Breaking under any heading."""

CHANGES = Phrases(
    ("now", rf"(?<!can )(?<!may )(?<!for )\bnow\b(?! (?:{_GAIN}))"),
    ("chang", rf"{_OPENING}chang(?:e[ds]?|ing) {_NOT_API}|\b(?:has|have|was|were) changed"),
    ("change", r"changed (?:from|to)|changes? in behavio"),
    *((verb, rf"{_OPENING}{verb}(?:e?[ds])? (?:\w+ )?`_") for verb in "move replace disable require".split()),
    ("not ", r"(?:does|do|is|are|will) not (?:fall|preserv|accept|set|inherit|includ|support)"),
    ("will ", r"will (?:ignore|raise|throw|be \w+ only)"),
    ("only", r"accepts only|only accept|(?:keyword|positional)[- ]only|^make [^.;]{0,60}only"),
    ("make", r"\bmake `_` (?:\w+ ){0,2}(?:private|required|async|immutable)"),
    ("previously", r"(?:[(.;,] ?|^)previously"),
    ("instead of", r"` [^.;]{0,60}instead of"),
    *((words, "") for words in ("in favo", "must ", "by default", "name change")),
    ("need", r"(?<!no )(?<!the )(?<!not )(?<!n't )\bneeds? to"),
    ("differ", r"\bdiffers\b"),
    ("should", r"\bshould (?:\w+ )?(?:use|update|switch|replace|rename|remove|migrate)"),
    ("`_` ", r"^(?:the )?`_` (?:\w+ )?(?:always|never|only|(?:return|set|use|require|enforce|ignore)s)\b"),
    ("`_` ", r"^`_` (?:to|->|=>|→) `_`"),
    ("bec", r"\bbec(?:ame|omes?)\b"),
    ("stop", rf"{_OPENING}stop(?:s|ped)? \w+ing"),
    ("raise", r"\braises (?:an? )?`|(?:`|error|exception) (?:is|will be) raised"),
    ("will be", rf"`[^.;]{{0,40}} will be (?!{_GAIN})\w+(?:ed|t)\b"),
    ("return", r"^returns? "),
    ("throws", r"\bthrows (?:an? )?(?:`|error|exception)"),
    ("require", r"^requires? \S+ ?>"),
    ("instead of", r"^(?:migrate|switch)\w* to "),
)
"""Breaking, unless the entry is filed or worded as a fix or a feature."""

HARMLESS = Phrases(
    (
        "",
        rf"{_START}(?:fix|work(?:ed)? ?around|optimi[sz]|speed|document|bump|upgrad|updat|refactor|clarif"
        r"|correct|avoid|prevent|reduc|simplif|better|ensure|handle|restore|test|publish|contributed|thanks)",
    ),
    ("fix", r"\b(?:is|been|now|was) fixed|this fixes"),
    ("internal", r"\binternal(?:ly| implementation)"),
    ("build", r"\bbuild (?:backend|system|tool)"),
    *((word, "") for word in ("performance", "faster", "test suite", "docstring")),
)

BENIGN = Phrases(
    ("", rf"\bnow (?:{_GAIN})|\b(?:supports?|can|allows?|added|new|available|typ(?:ing|es)|fix\w*)\b")
)
"""Enough to clear an entry against which only its place speaks."""

MENDS = Phrases(("fix", rf"{_START}(?:bug ?)?fix"))

REPORTS_BUG = re.compile(
    r"(?:bug|regression) (?:in|wh)|fix(?:e[sd])? (?:an? )?(?:bug|regression|issue|crash)"
)
"""What follows tells of the old fault, in the words of a change."""

SECURITY = Phrases(
    ("security", r"security (?:fix|issue|advis)"),
    *((word, rf"\b{word}") for word in ("cve-", "ghsa-", "vulnerab", "redos", "xss", "prototype pollution")),
)
FIX = Phrases(
    ("", r"^(?:avoid|prevent|correct|restore|ensure)"),
    *((word, rf"\b{word}(?:e?[sd])?\b") for word in ("fix", "bug", "resolve", "regression")),
)
DEPRECATES = Phrases(
    ("deprecat", rf"{_OPENING}(?:soft-)?deprecat(?:e[ds]?|ing) |{_BEING}(?:a )?deprecated"),
    ("deprecat", r"as deprecated|and deprecated (?:it|them)|deprecationwarn|to deprecate"),
)
FUTURE = re.compile(
    r"\b(?:will|would|may|might|to|shall) (?:\w+ )?(?:be (?:\w+ )?(?:removed|dropped|changed|required"
    r"|renamed)|stop|become|no longer|raise)[^.;]{0,80}|\b(?:for|before|pending|future) removal"
    r"|in (?:a|the) future[^.;]*|(?<=deprecate) and remove"
)
"""What a deprecation says of a later release."""
