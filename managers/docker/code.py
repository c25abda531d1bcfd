"""Compares the configs of two images with what the repo's files expect of them."""

from collections.abc import Iterator
from typing import Any, cast

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis, Use
from depbump.records.findings import Site
from depbump.system.files import Files

from ..analysis.observations import Change, merged
from ..common.pins import bodies
from ..common.positions import Lines
from ..common.shapes import table
from .distribution import USUAL_PLATFORM, Image
from .editing import is_of
from .readers import references
from .references import Reference
from .registry import Images, lacks
from .versions import VERSIONS

_FIELDS = {"User": "user", "WorkingDir": "working directory", "Entrypoint": "entry point", "Cmd": "command"}
Found = tuple[Change, int]
"""A change, and the offset of what it bears on."""


class ImageAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files = files

    def compare(self, subject: AnalysisRequest) -> Analysis:
        dependency, path = subject.dependency, subject.project.manifest
        named = [one for one in references(self.files, path) if one.name == dependency.name]
        ours = [one for one in named if is_of(one, dependency) or one.tag.text in dependency.features]
        repository, lines = (
            cast(Images, subject.registry).repository(dependency.name),
            Lines(self.files.text(path)),
        )
        old_digest, analysis = dependency.pin or repository.digest(subject.current), Analysis()
        new_digest = repository.digest(subject.target)
        for reference in ours or named:  # under review, the file already has the new version
            if not ours and reference.tag.text == subject.target:
                new_digest = reference.digest.text or new_digest
            analysis.uses.append(
                Use(name=dependency.name, site=Site(path, lines.line(reference.offset)), kind="call")
            )
            old, new = (repository.image(digest, reference.platform) for digest in (old_digest, new_digest))
            source = f"the configs of {dependency.name}:{subject.current} and {subject.target}"
            for change, offset in _changes(subject, reference, old, new):
                sites = [Site(path, lines.line(offset))]
                analysis.observations.append(change.observed("docker", dependency.name, source, sites))
        analysis.observations = merged(analysis.observations)
        analysis.bodies = bodies(analysis.uses, is_same=old_digest == new_digest)
        return analysis


def _changes(subject: AnalysisRequest, reference: Reference, old: Image, new: Image) -> Iterator[Found]:
    yield from _platforms(subject, reference, old, new)
    if reference.role != "copy":
        yield from _defaults(reference, old.config, new.config)
    if reference.role == "run":
        yield from _ports(reference, old.config, new.config)
    if reference.role == "run" and not reference.is_temporary:
        yield from _volumes(subject, reference, old.config, new.config)


def _platforms(subject: AnalysisRequest, reference: Reference, old: Image, new: Image) -> Iterator[Found]:
    """Yield the platforms that are lost. With none stated, a laptop's matters as well as a server's."""
    stated = [one for one in subject.dependency.features if "/" in one]
    for platform in lacks(new.platforms, stated or [USUAL_PLATFORM, "linux/arm64"]):
        if not lacks(old.platforms, [platform]):
            is_certain = bool(stated) or platform == USUAL_PLATFORM
            predicate = f"no longer has an image for {platform}"
            change = Change(
                "platform-removed", "runtime-needed", "proven" if is_certain else "likely", predicate
            )
            yield change, reference.offset


def _defaults(reference: Reference, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Found]:
    overrides = reference.overrides | ({"Cmd"} if "Entrypoint" in reference.overrides else set())
    for field, label in _FIELDS.items():
        was, now = _shown(field, old), _shown(field, new)
        matters = reference.role == "run" or field in ("User", "WorkingDir")
        if was != now and matters and field not in overrides:
            predicate = f"has another {label}: `{now or 'none'}`, where it was `{was or 'none'}`"
            yield Change("config-changed", "default-changed", "likely", predicate, field), reference.offset


def _shown(field: str, config: dict[str, Any]) -> str:
    value = config.get(field) or {"User": "root", "WorkingDir": "/"}.get(field, "")
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "root" if field == "User" and text in ("0", "0:0", "root:root") else text[:200]


def _ports(reference: Reference, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Found]:
    """Yield the ports that are no longer exposed. That is only a declaration, so it proves nothing."""
    before, after = ({port.partition("/")[0] for port in table(one, "ExposedPorts")} for one in (old, new))
    for port in sorted(before - after):
        fix = f"It now exposes {', '.join(sorted(after - before))}." if after - before else ""
        matters = port in reference.ports or not reference.ports
        change = Change(
            "port-removed",
            "default-changed",
            "likely" if matters else "hint",
            f"no longer exposes {port}",
            port,
            fix,
        )
        yield change, reference.ports.get(port, reference.offset)


def _volumes(
    subject: AnalysisRequest, reference: Reference, old: dict[str, Any], new: dict[str, Any]
) -> Iterator[Found]:
    before, after = ({path.rstrip("/") for path in table(one, "Volumes")} for one in (old, new))
    for path in sorted(before - after):
        fix = f"Move the data, and mount {', '.join(sorted(after - before))}." if after - before else ""
        change = Change(
            "volume-moved", "default-changed", "likely", f"no longer keeps data in {path}", path, fix
        )
        yield change, reference.mounts.get(path, reference.offset)
    if (before or reference.has_volume) and VERSIONS.level(subject.current, subject.target) == "major":
        predicate = "keeps data in a volume, which a new major may not read, or may convert for good"
        fix = "Back the volume up, and follow the image's own steps for an upgrade."
        yield Change("volume-data", "default-changed", "likely", predicate, "volume", fix), reference.offset


analyzer = ImageAnalyzer
