"""Where the planned folder stands in git and on GitHub."""

import os
import re
from functools import cached_property
from urllib.parse import quote

from depbump.api.context import Context
from depbump.api.reporting import ReportContext
from depbump.records.commands import Commands
from depbump.records.errors import DepbumpError
from depbump.records.findings import Site
from depbump.system import git
from depbump.system.repo import Repo


class Checkout:
    def __init__(self, context: Context, repo: Repo, repository: str | None) -> None:
        self.context, self.repo = context, repo
        self._repository = repository or os.environ.get("GITHUB_REPOSITORY", "")
        self.server = (os.environ.get("GITHUB_SERVER_URL") or context.settings.github_url).rstrip("/")

    @property
    def repository(self) -> str:
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", self._repository, re.ASCII):
            raise DepbumpError("The repository is not named. Set GITHUB_REPOSITORY or --repo to OWNER/NAME.")
        return self._repository

    @property
    def url(self) -> str:
        return f"{self.server}/{self.repository}"

    @cached_property
    def commit(self) -> str:
        """Empty outside git."""
        return git.line(self.repo.root, "rev-parse", "--verify", "--quiet", "HEAD")

    @cached_property
    def prefix(self) -> str:
        """The planned folder from the top of the checkout, as `web/`."""
        return git.line(self.repo.root, "rev-parse", "--show-prefix")

    @cached_property
    def report_context(self) -> ReportContext:
        """For a report whose reader runs its commands at the top of the checkout."""
        return ReportContext(self.repo, commands=Commands(self.prefix.rstrip("/") or None))

    def locate(self, site: Site) -> str | None:
        if not self.commit or not self._repository:
            return None
        return f"{self.url}/blob/{self.commit}/{quote(self.prefix + site.path)}#L{site.line}"

    @property
    def whole_report(self) -> str:
        run, home = os.environ.get("GITHUB_RUN_ID", ""), os.environ.get("GITHUB_REPOSITORY")
        artifact = f" in [this run's artifact]({self.server}/{home}/actions/runs/{run})"
        return f"`plan.html`{artifact}" if run and home else "`plan.html`"
