"""An image's versions are its tags."""

from ..common.tags import TagVersions, tag


class ImageVersions(TagVersions):
    def compatible(self, old: str, new: str) -> bool:
        """Return whether only the third number changes. Many programs break things in a minor."""
        before = tag(old)
        return (
            bool(before and len(before.numbers) > 2)
            and super().compatible(old, new)
            and self.level(old, new) == "patch"
        )


VERSIONS = ImageVersions()
