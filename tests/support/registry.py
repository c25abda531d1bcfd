"""A Python index and an npm registry on loopback, which real package managers can install from."""

import base64
import hashlib
import html
import io
import json
import re
import tarfile
import zipfile
from textwrap import dedent

from tests.support.server import Server, ranged

LONG_AGO = "2020-01-01T00:00:00.000Z"
SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


def as_bytes(content):
    """Text loses its indentation and its first blank line; data becomes JSON."""
    if isinstance(content, str):
        return dedent(content).removeprefix("\n").encode()
    return content if isinstance(content, bytes) else json.dumps(content, indent=2).encode() + b"\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files, root):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(f"{root}/{name}"), as_bytes(content)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


class Registry(Server):
    def __init__(self):
        super().__init__()
        self.pypi_url, self.npm_url = f"{self.url}/simple/", f"{self.url}/npm/"
        self.projects, self.packuments = {}, {}
        self.html_only = False

    def pypi(
        self, name, version, files=(), *, requires=(), python=None, yanked=False, published=LONG_AGO,
        sdist=None, urls=(), description="",
    ):  # fmt: skip
        """Publishes a wheel of `files`, and an sdist of `sdist` if that is given."""
        stem = f"{re.sub(r'[-.]', '_', name)}-{version}"
        fields = [("Metadata-Version", "2.1"), ("Name", name), ("Version", version)]
        fields += [("Requires-Python", python)] * bool(python) + [("Requires-Dist", one) for one in requires]
        fields += [("Project-URL", f"{label}, {url}") for label, url in dict(urls).items()]
        metadata = "".join(f"{key}: {value}\n" for key, value in fields) + "\n" + dedent(description)
        wheel = dict(files) | {
            f"{stem}.dist-info/METADATA": metadata.encode(),
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = f"{stem}.dist-info/RECORD"
        wheel[record] = "".join(f"{path},,\n" for path in [*wheel, record])
        archives = {f"{stem}-py3-none-any.whl": zipped(wheel)}
        if sdist is not None:
            archives[f"{stem}.tar.gz"] = tarred({"PKG-INFO": metadata.encode(), **sdist}, stem)
        key = re.sub(r"[-_.]+", "-", name).lower()
        self.routes[f"/simple/{key}/"] = lambda request: self._simple(key, request)
        for filename, data in archives.items():
            self.routes[f"/files/{filename}"] = ranged(data)
            self.projects.setdefault(key, []).append({
                "filename": filename, "url": f"{self.url}/files/{filename}", "size": len(data),
                "hashes": {"sha256": hashlib.sha256(data).hexdigest()}, "requires-python": python,
                "yanked": yanked, "upload-time": published,
            })  # fmt: skip

    def _simple(self, key, request):
        files = self.projects[key]
        if SIMPLE_JSON in request.headers.get("accept", "") and not self.html_only:
            return (
                200,
                {"Content-Type": SIMPLE_JSON},
                {"meta": {"api-version": "1.0"}, "name": key, "files": files},
            )
        links = ""
        for file in files:
            facts = {name: file[name] for name in ("requires-python", "yanked") if file[name]}
            data = "".join(f' data-{name}="{html.escape(str(value))}"' for name, value in facts.items())
            links += (
                f'<a href="{file["url"]}#sha256={file["hashes"]["sha256"]}"{data}>{file["filename"]}</a>\n'
            )
        return 200, {"Content-Type": "text/html"}, f"<!DOCTYPE html><html><body>{links}</body></html>"

    def npm(self, name, version, files=(), *, published=LONG_AGO, **fields):
        """Publishes a tarball of `files`. `fields` go into its package.json, such as `peerDependencies`."""
        manifest = {"name": name, "version": version, **fields}
        data = tarred({"package.json": manifest, **dict(files)}, "package")
        path = f"/npm/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        dist = {
            "tarball": self.url + path,
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
            "shasum": hashlib.sha1(data).hexdigest(),
        }
        packument = self.packuments.setdefault(
            name, {"name": name, "dist-tags": {}, "versions": {}, "time": {}}
        )
        packument["versions"][version] = manifest | {"dist": dist}
        packument["time"][version] = published
        if "-" not in version:
            packument["dist-tags"]["latest"] = version
        self.routes |= {path: data, f"/npm/{name}": packument}
