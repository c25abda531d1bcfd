"""Real git repositories on loopback, served by `git http-backend`."""

import base64
import os
import subprocess
from datetime import datetime

from tests.support.registry import as_bytes
from tests.support.server import Server

LONG_AGO = "2020-01-01T00:00:00Z"


class GitServer(Server):
    """`private` maps a repository to the password that it asks for."""

    def __init__(self, root):
        super().__init__()
        self.root, self.private, self.fallback = root, {}, self._backend
        self.can_filter, self.speaks_version_2 = True, True

    def git(self, name, *arguments, **options):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.root)}
        command = ["git", *arguments]
        folder = self.root / f"{name}.git"
        return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True, **options).stdout

    def release(self, name, tags, files, *, date=LONG_AGO):
        """Commits exactly these files, moves each of the tags there, and returns the commit."""
        folder = self.root / f"{name}.git"
        if not folder.exists():
            folder.mkdir(parents=True)
            self.git(name, "init", "-q", "--bare", "--template=", "-b", "main")
        who = b"Test <test@example.com> %d +0000\n" % datetime.fromisoformat(date).timestamp()
        stream = b"commit refs/heads/main\nmark :1\ncommitter %bdata %d\n%b\n" % (
            who,
            len(tags),
            tags.encode(),
        )
        for path, content in files.items():
            stream += b"M 100644 inline %b\ndata %d\n%b\n" % (
                path.encode(),
                len(as_bytes(content)),
                as_bytes(content),
            )
        for number, tag in enumerate(tags.split()):
            annotated = b"tag %b\nfrom :1\ntagger %bdata 0\n" % (tag.encode(), who)
            stream += b"reset refs/tags/%b\nfrom :1\n" % tag.encode() if number else annotated
        return self.git(name, "fast-import", "--force", input=stream + b"get-mark :1\n").decode().strip()

    def _backend(self, request):
        name = request.path.strip("/").partition(".git/")[0]
        given = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        if name in self.private and given.partition(":")[2] != self.private[name]:
            return 401, {"WWW-Authenticate": "Basic"}, ""
        if not request.path.endswith(("/info/refs", "/git-upload-pack")):
            return 404, {}, ""
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", "") if self.speaks_version_2 else "",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.handler.path.partition("?")[2],
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        command = ["git", "-c", f"uploadpack.allowFilter={self.can_filter}", "http-backend"]
        head, _, body = subprocess.run(
            command, env=env, input=request.body, capture_output=True
        ).stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200").split()[0]), headers, body
