"""Where the planned folder stands in git and on GitHub."""

import os
import re
from functools import cached_property
from urllib.parse import quote

from depbump import programs
from depbump.context import Context
from depbump.errors import DepbumpError
from depbump.records.impact import Site
from depbump.repo import Repo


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
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD")

    @cached_property
    def prefix(self) -> str:
        """The planned folder from the top of the checkout, as `web/`."""
        return self.ask("rev-parse", "--show-prefix")

    def ask(self, *arguments: str) -> str:
        """Git's answer of one line; empty if it has none."""
        try:
            return self.git(*arguments).decode(errors="replace").rstrip("\r\n")
        except DepbumpError:
            return ""

    def git(self, *arguments: str) -> bytes:
        done = programs.run(["git", "--literal-pathspecs", *arguments], self.repo.root)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise DepbumpError(f"git {arguments[0]} failed ({said}). Run this in a git checkout.")
        return done.stdout

    def locate(self, site: Site) -> str | None:
        if not self.commit or not self._repository:
            return None
        return f"{self.url}/blob/{self.commit}/{quote(self.prefix + site.path)}#L{site.line}"

    @property
    def whole_report(self) -> str:
        run, home = os.environ.get("GITHUB_RUN_ID", ""), os.environ.get("GITHUB_REPOSITORY")
        artifact = f" in [this run's artifact]({self.server}/{home}/actions/runs/{run})"
        return "`plan.html`" + artifact * bool(run and home)
