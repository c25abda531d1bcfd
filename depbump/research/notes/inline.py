"""Markup within a paragraph becomes plain text, with code in backticks and the links set aside."""

import html
import re
from collections.abc import Mapping

Link = tuple[str, str]
"""Label and address."""

_LABEL = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,80}\]){0,300}"
_TAGS = "a|b|i|p|br|em|strong|small|sup|sub|span|div|img|details|summary|kbd|samp|ul|li|h[1-6]|blockquote"
_MARKUP = re.compile(
    r"(?=[`:{\[!<*\\&h])(?:"
    r"``(?P<literal>[^`]{1,500}(?:`[^`]{1,200}){0,4}?)``"
    r"|(?::(?P<role>[\w:.-]{1,30}):|\{(?P<myst>[\w:-]{1,30})\})`(?P<subject>[^`]{1,300})`"
    r"|`(?P<title>[^`<]{0,300})(?<=[\s`])<(?P<href>[^`<>]{1,500})>`(?P<link>__?)?"
    r"|`(?P<code>[^`]{1,500})`(?P<reference>__?(?!\w))?"
    rf"|(?P<image>!)?\[(?P<label>{_LABEL})\]"
    r"(?:\((?P<url>(?:[^()\s]|\([^()\s]{0,80}\)){0,500})(?: [\"'][^\"']{0,200}[\"'])?\)"
    r"|\[(?P<key>[^\[\]]{0,100})\])?"
    r"|<(?:code|tt)>(?P<tagged>[^<]{1,300})</(?:code|tt)>"
    r"|<?(?P<bare>https?://[^\s<>`]{0,500}[^\s<>`.,;:)\]*])>?"
    rf"|</?(?:{_TAGS})(?: [^<>]{{0,500}})?/?>|\*\*(?!kw)"
    r"|\\(?P<escaped>[^\w\s])|\\(?=_)|(?P<entity>&#?\w{2,8};))"
)
_DEFINITION = re.compile(r"^(?:\[([^\]\n]{1,100})\]:|\.\. _`?([^:`\n]{1,100})`?:) +<?([^\s>]+)", re.MULTILINE)
_TICKETS = set(
    "issue issues pr pull ticket tickets gh bug feature support ghissue ghpull pull-request".split()
)
_PROSE_ROLES = {"ref", "doc", "user", "ghuser", "term", "abbr", "commit", "pypi", "sup", "guilabel"}


def definitions(text: str) -> dict[str, str]:
    """Return the addresses of a document's reference links, by their labels in lower case."""
    return {(markdown or rst).lower(): url for markdown, rst, url in _DEFINITION.findall(text)}


def plain(text: str, known: Mapping[str, str] = {}, links: list[Link] | None = None) -> str:
    """Return a paragraph as plain text with code in backticks, and add its links to `links`."""

    def linked(label: str, url: str | None) -> str:
        if url and links is not None:
            links.append((label, url))
        return label

    def replace(match: re.Match[str]) -> str:
        if code := match["literal"] or match["tagged"]:
            return f"`{code.strip()}`"
        if match["subject"]:
            return _role((match["role"] or match["myst"]).rpartition(":")[2], match["subject"])
        if match["href"] and not match["link"] and "://" not in match["href"]:
            # Sphinx's default role, or just code
            return _role("", match[0][1:-1]) if re.fullmatch(r"\w+\.[\w.]+", match["href"]) else match[0]
        if match["href"]:
            return linked(match["title"].strip(), match["href"])
        if match["reference"]:
            return linked(match["code"], known.get(match["code"].lower()))
        if (label := match["label"]) is not None:
            url = match["url"] or known.get((match["key"] or label).lower())
            shown = plain(label)
            if match["url"] is None and not url and "`" not in label:
                return f"[{shown}]" + ("" if match["key"] is None else f"[{match['key']}]")
            return "" if match["image"] else linked(shown, url)
        if match["bare"]:
            return linked(match["bare"], match["bare"])
        if match["code"]:
            return re.sub(r"^`~\.?(?=[A-Za-z])", "`", match[0])  # Sphinx's mark for a short name
        return match["escaped"] or html.unescape(match["entity"] or "")

    return " ".join(_MARKUP.sub(replace, text).split())


def _role(role: str, subject: str) -> str:
    """Return the text for a role of Sphinx, such as ``:func:`label <target>```."""
    label, titled, target = subject.removesuffix(">").partition(" <")
    label = label.strip().lstrip("~.!")
    if role in _TICKETS:
        return label if titled else re.sub(r"^#?(?=\d)", "#", label.strip("- "))
    if role in ("cve", "pep", "rfc"):
        return (
            label if titled else f"{role.upper()}{'-' if role == 'cve' else ' '}{label.removeprefix('CVE-')}"
        )
    if role in _PROSE_ROLES:
        return label
    return f"{label} (`{target.lstrip('~.')}`)" if titled and " " in label else f"`{label}`"
