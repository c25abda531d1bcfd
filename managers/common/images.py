"""The language version that a project's container image is built on."""

import contextlib
import posixpath
import re
from collections.abc import Iterable

from depbump.records.errors import Unreadable
from depbump.system.files import Files


def base_image(files: Files, folders: Iterable[str], image: str) -> tuple[str, str] | None:
    """Return the version in the first `FROM image:version` of the nearest Dockerfile, and that file."""
    for path in (
        posixpath.join(folder, name) for folder in folders for name in ("Dockerfile", "Containerfile")
    ):
        with contextlib.suppress(Unreadable):
            text = files.text(path) if path in files else ""
            arguments = dict(re.findall(r"""(?im)^ARG +(\w+)=["']?([\w.:-]+)""", text))
            for base in re.findall(r"(?im)^FROM +(?:--\S+ +)?(\S+)", text):
                name = re.sub(r"\$\{?(\w+)\}?", lambda used: arguments.get(used[1], "?"), base)  # noqa: B023
                if tag := re.match(rf"{image}:(\d{{1,3}}(?:\.\d{{1,3}})?)\b", name.rpartition("/")[2]):
                    return tag[1], path
    return None
