"""What a registry says of a package."""

from typing import Any, Literal

from msgspec import Struct

from depbump.records.errors import Unlisted

Origin = Literal["public", "mirror", "private"]
"""Who serves a package: the public registry; one that takes its place, and may hold private packages too;
or one that is known not to be public."""


class NotAsked(Unlisted):
    """A dependency cannot be looked up, and nothing has failed. The message is the reason to skip it."""


class PrivatePackage(NotAsked):
    """The registry that would be asked does not serve the package that the project has locked."""


class Cutoff(Struct, frozen=True):
    """A package manager's own limit on how new a release may be."""

    time: float
    """Seconds since the epoch."""
    setting: str
    """Such as "exclude-newer in pyproject.toml"."""


class Version(Struct, frozen=True, order=True):
    """A parsed version. Two spellings of one version are equal."""

    key: tuple[Any, ...]
    release: tuple[int, int, int]
    pre: bool


class Release(Struct, array_like=True, gc=False):
    version: str
    published: float | None = None
    """Seconds since the epoch; None if the index gives no dates."""
    runtime: str | None = None
    """The language versions that it needs, as a range."""
    yanked: str | None = None
    """The reason, which may be empty; None unless it is yanked or retracted."""
    deprecated: str | None = None
    caps: dict[str, str] | None = None
    """As `Metadata.caps`, where the index says so at no further cost; else None."""
    stands_for: str | None = None
    """For a tag such as `v4` or `3.11-slim`, the release that it is today."""
    aside: bool = False
    """It is not offered, as it is of another kind than the version in use. The user can still name it."""


class Package(Struct):
    name: str
    releases: list[Release]
    """Every release whose version parses, oldest version first."""
    latest: str | None = None
    """The publisher's own choice of newest, where the registry has one. Nothing above it is offered."""


class Metadata(Struct, kw_only=True):
    """What one release says of itself."""

    requires: dict[str, str] = {}
    """The packages that it always brings in, with their ranges."""
    caps: dict[str, str] = {}
    """Its ranges on packages whose one copy it shares with the project: all of them where an environment
    holds one version of a package, else the peers."""
    required_peers: list[str] = []
    """The `caps` that it cannot work without, and that it leaves to the project to install."""
    repository: str | None = None
    """An https address of its source repository."""
    directory: str = ""
    """Its folder in a monorepo."""
    links: dict[str, str] = {}
    """Label to address: Changelog, Documentation, Homepage and so on."""
    description: str = ""
    """The long description, where the metadata holds one."""
    describes: str | None = None
    """The package whose type stubs this is."""
    commands: list[str] = []
    """The programs that it installs."""


class Artifact(Struct, frozen=True, array_like=True):
    """A published archive."""

    url: str
    digest: str = ""
    """`algorithm:hex`, in hashlib's names, or Go's `h1:base64`; "" if there is none."""
    size: int | None = None
