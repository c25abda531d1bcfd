"""GitHub, GitLab and OSV on loopback, with their documented paging and limits."""

import re
from dataclasses import dataclass, field
from textwrap import dedent
from urllib.parse import urlencode

from tests.support import openapi
from tests.support.server import Server

WHEN = "2024-01-01T00:00:00Z"
USER_LINKS = "avatar events followers following gists html organizations received_events repos starred"
HTML = {"Content-Type": "text/html; charset=utf-8"}


@dataclass
class Project:
    files: dict = field(default_factory=dict)
    """Ref to path to text."""
    releases: list = field(default_factory=list)
    """Tag and body, newest first."""
    tags: list = field(default_factory=list)
    commits: list = field(default_factory=list)

    def file(self, rest):
        for ref, files in self.files.items():
            if rest.startswith(f"{ref}/") and (path := rest[len(ref) + 1 :]) in files:
                return dedent(files[path])
        return 404, {}, "404: Not Found"

    def ls_refs(self, request):
        assert request.headers["git-protocol"] == "version=2"
        tags = {*self.tags, *dict(self.releases), *self.files} - {"HEAD", "main"}
        lines = [f"{'a' * 40} refs/tags/{tag}\n" for tag in sorted(tags)]
        return "".join(f"{len(line) + 4:04x}{line}" for line in lines) + "0000"


def paged(request, items, address):
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    following = urlencode(request.query | {"page": page + 1})
    link = {"Link": f'<{address}{request.path}?{following}>; rel="next"'} if page * size < len(items) else {}
    return 200, link, items[(page - 1) * size : page * size]


class GitHub:
    """Three origins, as on the real one. The raw one also stands in for the web: links to it are trusted."""

    def __init__(self, serve):
        self.site, self.raw, self.api = serve(), serve(), serve()
        self.web = self.raw
        self.site.fallback, self.raw.fallback, self.api.fallback = self._git, self._raw, self._api
        self.projects, self.renamed, self.faults = {}, {}, []
        self.anonymous_calls = 60
        self.env = {
            "DEPBUMP_GITHUB_URL": self.site.url,
            "DEPBUMP_GITHUB_RAW_URL": self.raw.url,
            "DEPBUMP_GITHUB_API_URL": self.api.url,
            "DEPBUMP_SOURCES": "registry,forge,web",
        }

    def project(self, slug, **contents):
        self.projects[slug] = Project(**contents)
        return f"https://github.com/{slug}"

    def page(self, path, body, title=""):
        self.web.routes[path] = 200, HTML, f"<!doctype html><title>{title}</title><body>{body}"
        return self.web.url + path

    def _find(self, slug):
        return self.projects.get(self.renamed.get(slug, slug))

    def _git(self, request):
        match = re.fullmatch(r"/(.+)\.git/git-upload-pack", request.path)
        project = match and self._find(match[1])
        return project.ls_refs(request) if project else (401 if match else 404, {}, "")

    def _raw(self, request):
        owner, name, rest = (*request.path[1:].split("/", 2), "", "")[:3]
        return (self._find(f"{owner}/{name}") or Project()).file(rest)

    def _api(self, request):
        if "authorization" not in request.headers:
            self.anonymous_calls -= 1
            if self.anonymous_calls < 0:
                return 403, {"x-ratelimit-remaining": 0}, {"message": "API rate limit exceeded"}
        slug, rest = re.fullmatch(r"/repos/([^/]+/[^/]+)/(.*)", request.path).groups()
        if slug in self.renamed:
            moved = f"{self.api.url}/repos/{self.renamed[slug]}/{rest}?{urlencode(request.query)}"
            return 301, {"Location": moved}, {"message": "Moved Permanently"}
        answer = slug in self.projects and self._answer(request, slug, rest)
        status, _, body = answer = answer or (404, {}, {"message": "Not Found"})
        try:
            openapi.check(request.method, request.path, status, body)
        except Exception as fault:  # raised in this thread, it would look like a broken connection
            self.faults.append(fault)
        return answer

    def _answer(self, request, slug, rest):
        project, (kind, _, subject) = self.projects[slug], rest.rpartition("/")
        if rest == "releases":
            releases = [self._release(slug, *one) for one in project.releases[:1000]]
            return paged(request, releases, self.api.url)
        if kind == "releases/tags" and subject in dict(project.releases):
            return 200, {}, self._release(slug, subject, dict(project.releases)[subject])
        if rest.startswith("git/trees/") and (ref := rest.removeprefix("git/trees/")) in project.files:
            tree = [
                {"path": path, "mode": "100644", "type": "blob", "sha": "a"} for path in project.files[ref]
            ]
            return 200, {}, {"sha": "a", "truncated": False, "tree": tree}
        if kind == "compare":
            commits = [self._commit(slug, message) for message in project.commits]
            links = dict.fromkeys("url html_url permalink_url diff_url patch_url".split(), self.api.url)
            counts = {
                "status": "ahead",
                "ahead_by": len(commits),
                "behind_by": 0,
                "total_commits": len(commits),
            }
            base = self._commit(slug, "Base")
            return (
                200,
                {},
                links | counts | {"base_commit": base, "merge_base_commit": base, "commits": commits},
            )
        return None

    def _release(self, slug, tag, body):
        url = self.api.url
        author = {f"{name}_url": url for name in [*USER_LINKS.split(), "subscriptions"]}
        author |= {"url": url, "id": 1, "node_id": "a", "login": "a", "type": "User"}
        return dict.fromkeys("url assets_url upload_url tarball_url zipball_url".split(), url) | {
            "html_url": f"{self.site.url}/{slug}/releases/tag/{tag}", "tag_name": tag,
            "id": 1, "node_id": "a",
            "target_commitish": "main", "name": None, "body": body and dedent(body), "draft": False,
            "prerelease": False, "created_at": WHEN, "published_at": WHEN, "assets": [],
            "author": author | {"gravatar_id": None, "site_admin": False},
        }  # fmt: skip

    def _commit(self, slug, message):
        url, nobody = self.api.url, {"author": None, "committer": None}
        commit = nobody | {
            "url": url,
            "comment_count": 0,
            "message": message,
            "tree": {"sha": "a", "url": url},
        }
        links = {"url": url, "comments_url": url, "html_url": f"{self.site.url}/{slug}/commit/a"}
        return nobody | links | {"sha": "a", "node_id": "a", "parents": [], "commit": commit}


class GitLab(Server):
    def __init__(self, slug, project):
        super().__init__()
        api = f"/api/v4/projects/{slug}"
        releases = [{"tag_name": tag, "description": body} for tag, body in project.releases]
        commits = [{"title": title, "web_url": f"{self.url}/{slug}/-/commit/a"} for title in project.commits]
        self.project = project
        self.fallback = lambda request: project.file(request.path.removeprefix(f"/{slug}/-/raw/"))
        self.routes = {
            f"/{slug}.git/git-upload-pack": project.ls_refs,
            f"{api}/releases": lambda request: paged(request, releases, self.url),
            f"{api}/repository/compare": {"commits": commits},
            f"{api}/repository/tree": self._tree,
        }

    def _tree(self, request):
        paths = self.project.files.get(request.query["ref"], {})
        if folder := request.query.get("path"):
            paths = {path: "blob" for path in paths if path.startswith(f"{folder}/")}
        else:
            paths = {path.partition("/")[0]: "tree" if "/" in path else "blob" for path in paths}
        return paged(request, [{"path": path, "type": kind} for path, kind in paths.items()], self.url)


class Osv(Server):
    """`hits` maps a name and a version to ids; `page` is how many of them one answer holds."""

    def __init__(self):
        super().__init__()
        self.records, self.hits, self.page = {}, {}, 1000
        self.routes["/v1/querybatch"] = self._batch
        self.fallback = lambda request: self.records.get(request.path.rpartition("/")[2], (404, {}, ""))

    def add(self, id, ecosystem, name, versions, events, **fields):
        ranges = [{"type": "GIT", "events": [{"introduced": "0"}]}, {"type": "ECOSYSTEM", "events": events}]
        affected = [{"package": {"ecosystem": ecosystem, "name": name}, "ranges": ranges}]
        self.records[id] = {"id": id, "modified": WHEN, "affected": affected, **fields}
        for version in versions:
            self.hits.setdefault((ecosystem, name, version), []).append(id)

    def _batch(self, request):
        queries = request.json["queries"]
        return {"results": list(map(self._result, queries))} if len(queries) <= 1000 else (400, {}, "")

    def _result(self, query):
        ids = self.hits.get((query["package"]["ecosystem"], query["package"]["name"], query["version"]), [])
        start = int(query.get("page_token", 0))
        end = start + self.page
        hits = [{"id": id, "modified": self.records[id]["modified"]} for id in ids[start:end]]
        return ({"vulns": hits} if hits else {}) | ({"next_page_token": str(end)} if ids[end:] else {})
