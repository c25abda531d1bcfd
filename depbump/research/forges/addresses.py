"""Recognises the addresses of repositories."""

import re

from depbump.api.context import Context
from depbump.research.forges.github import GitHub
from depbump.research.forges.gitlab import GitLab
from depbump.research.forges.repository import Repository, file_of
from depbump.system.net.http import Endpoint

_FORGES: list[tuple[type[Repository], str, str, str]] = [
    (GitHub, "github_url", "github.com", r"(?!sponsors/|orgs/)\w[\w.-]*/\w[\w.-]*+"),
    (GitLab, "gitlab_url", "gitlab.com", r"\w[\w.-]*(?>(?:/(?!(?:blob|tree|raw|issues|tags)\b)\w[\w.-]*+)+)"),
]
"""Each with its setting, its public host, and the pattern of a repository's name."""


def locate(context: Context, url: str) -> tuple[Repository, str] | None:
    """Return the repository that an address lies in, and the rest of the address."""
    for kind, setting, public, slug in _FORGES:
        site = getattr(context.settings, setting)
        hosts = "|".join(map(re.escape, (public, Endpoint.at(site).url.partition("://")[2])))
        pattern = rf"https?://(?:www\.)?(?:{hosts})/({slug})(/[^#]*)?(?:[?#].*)?"
        if match := re.fullmatch(pattern, url[:500], re.IGNORECASE | re.ASCII):
            return kind(context, site, match[1].removesuffix(".git")), match[2] or ""
    return None


def readable(context: Context, url: str) -> str:
    """Return the address of the bare text for a file of a repository, and any other address as it is."""
    place = locate(context, url)
    file = file_of(place[1]) if place else None
    return place[0].raw_address(*file) if place and file else url
