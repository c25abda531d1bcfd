"""What the package managers fall back on: their public registry, and the user's netrc."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from depbump.system import secrets
from depbump.system.cache import Cache


def public_origin(cache: Cache, ecosystem: str) -> str:
    """Return the public registry as `https://host`. It is cached, as the library is slow to import."""

    def look_up() -> str:
        from packageurl.contrib import purl2url

        find = purl2url.get_repo_url if ecosystem in ("pypi", "cargo") else purl2url.get_download_url
        name = "example.com/a" if ecosystem == "golang" else "a"
        sample: str = find(f"pkg:{ecosystem}/{name}@v1.0.0")  # type: ignore[no-untyped-call]
        return f"https://{urlsplit(sample).netloc}"

    return cache.remember("addresses", ecosystem, str, look_up)


def netrc_login(*machines: str) -> tuple[str, str] | None:
    """Return the login of the first machine that has an entry. A file that cannot be read has none."""
    paths = [Path(os.environ.get("NETRC") or Path.home() / name) for name in (".netrc", "_netrc")]
    for path in filter(os.path.isfile, paths):
        import netrc

        try:
            hosts = netrc.netrc(path).hosts
        except (netrc.NetrcParseError, OSError, ValueError):
            return None
        login = next(((hosts[one][0], hosts[one][2] or "") for one in machines if one in hosts), None)
        if login:
            secrets.add_login(*login)
        return login
    return None
