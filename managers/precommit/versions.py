"""A hook's versions are its repository's tags."""

from ..common.tags import TagVersions

VERSIONS = TagVersions()
