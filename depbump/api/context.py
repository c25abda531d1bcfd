"""What every stage of one run shares."""

from depbump.api.settings import Settings
from depbump.system.archives import Archives
from depbump.system.cache import Cache
from depbump.system.files import Files
from depbump.system.net.http import Http


class Context:
    def __init__(self, settings: Settings, config: Files | None = None) -> None:
        self.settings = settings
        self.config = config
        """The tree that configuration is read from, registries included: the repo, or a review's base."""
        self.cache = Cache(settings.cache_path, settings.cache_limit_mb << 20)
        self.http = Http(self.cache, offline=settings.offline, timeout=settings.timeout)
        self.archives = Archives(self.http, self.cache)
        self.notices: set[str] = set()
        """What is said once for the whole run, such as a login that was held back."""
        self.unchecked: set[str] = set()
        """The sources that did not answer, a sentence each."""
