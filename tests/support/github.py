"""GitHub's issues, pull requests and git data on loopback, over a real bare repository.

With GITHUB_OPENAPI set, every request and every successful answer is held to the OpenAPI description.
"""

import base64
import itertools
import os
import re
import subprocess

from tests.support import openapi
from tests.support.server import Server

TOKEN, BOT, REPOSITORY = "dummy-token", "github-actions[bot]", "shop/app"
BODY_LIMIT = 65_536
FORBIDDEN = 403, {}, {"message": "Resource not accessible by integration"}


class Failure(Exception):
    """Its arguments are a status and a message."""


class GitHub(Server):
    def __init__(self, bare, env):
        super().__init__()
        self.bare, self.env = bare, env
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", bare], env=env, check=True)
        self.threads, self.comments = {}, []
        self.ticks = itertools.count(1)
        self.login, self.faults = BOT, []
        self.intercept = lambda request: None
        """May answer in GitHub's place, or act just before it."""
        self.fallback = self._answer
        self.variables = {"GITHUB_API_URL": self.url, "GITHUB_SERVER_URL": "https://github.example"}
        self.variables |= {"GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": TOKEN}

    def git(self, *arguments, input=None, env=()):
        names = {
            f"GIT_{who}_{what}": "bot@example.com"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.bare,
            env=self.env | names | dict(env),
            input=input,
            capture_output=True,
        )
        return done.stdout.decode(errors="replace").removesuffix("\n") if done.returncode == 0 else None

    def tip(self, branch):
        return self.git("rev-parse", "--verify", "-q", f"refs/heads/{branch}")

    @property
    def pulls(self):
        return [thread for thread in self.threads.values() if "head" in thread]

    @property
    def issues(self):
        return [thread for thread in self.threads.values() if "head" not in thread]

    @property
    def writes(self):
        return [one for one in self.requests if one.method != "GET" and b"viewer" not in one.body]

    def open(self, title, body="", login=None, **more):
        number = len(self.threads) + 1
        self.threads[number] = self._post(body, login) | {
            "number": number,
            "title": title,
            "state": "open",
            **more,
        }
        return self.threads[number]

    def comment(self, number, body, login=None):
        self.comments.append((int(number), self._post(body, login)))
        return self.comments[-1][1]

    def said(self, number):
        return [comment["body"] for on, comment in self.comments if on == number]

    def merge(self, pull):
        """As a squash merge does, leaving the branch behind."""
        head = self.tip(pull["head"]["ref"])
        commit = self.git("commit-tree", f"{head}^{{tree}}", "-p", "main", "-m", pull["title"])
        self.git("update-ref", "refs/heads/main", commit)
        pull["head"]["sha"] = head
        pull |= {"state": "closed", "merged_at": self._now()}

    def _post(self, body, login):
        return self._edit({"id": next(self.ticks), "user": {"login": login or self.login}}, {"body": body})

    def _edit(self, post, changes):
        if len(changes.get("body", "")) > BODY_LIMIT:
            raise Failure(422, f"Body is too long (maximum is {BODY_LIMIT} characters)")
        post |= changes | {"updated_at": self._now()}
        return post

    def _now(self):
        return "2026-01-01T00:{:02}:{:02}Z".format(*divmod(next(self.ticks), 60))

    def _answer(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        if answer := self.intercept(request):
            return answer
        if request.path == "/graphql":
            return self._graphql(**request.json)
        if request.path == "/user" and self.login.endswith("[bot]"):
            return FORBIDDEN
        call = f"{request.method} {request.path}".replace(f"/repos/{REPOSITORY}", "~")
        try:
            for pattern, handler in self._handlers(request.json if request.body else request.query).items():
                if found := re.fullmatch(pattern, call):
                    status = 201 if request.method == "POST" else 200
                    return status, {}, self._checked(request, status, handler(*found.groups()))
            raise Failure(404, "Not Found")
        except Failure as failure:
            return failure.args[0], {}, {"message": failure.args[1]}

    def _handlers(self, given):
        def thread(number):
            if int(number) not in self.threads:
                raise Failure(404, "Not Found")
            return self.threads[int(number)]

        def page(items):
            size, number = min(int(given.get("per_page", 30)), 100), int(given.get("page", 1))
            return items[size * (number - 1) :][:size]

        def listed(threads):
            wanted = given.get("state", "open")
            return [one for one in reversed(threads) if wanted in ("all", one["state"])]

        def issues():
            own = [one for one in listed(self.threads.values()) if one["user"]["login"] == given["creator"]]
            return page(
                [{key: one[key] for key in one.keys() - {"head", "merged_at", "auto_merge"}} for one in own]
            )

        return {
            "GET /user": lambda: {"login": self.login},
            "GET ~": lambda: {"node_id": "R_1", "default_branch": "main", "owner": {"login": "shop"}},
            "GET ~/issues": issues,
            "POST ~/issues": lambda: self.open(**given),
            r"PATCH ~/(?:issues|pulls)/(\d+)": lambda number: self._edit(thread(number), given),
            r"GET ~/issues/(\d+)/comments": lambda number: page(
                [one for on, one in self.comments if on == thread(number)["number"]]
            ),
            r"POST ~/issues/(\d+)/comments": lambda number: self.comment(thread(number)["number"], **given),
            r"PATCH ~/issues/comments/(\d+)": lambda id: self._edit(
                next(one for _, one in self.comments if one["id"] == int(id)), given
            ),
            "GET ~/pulls": lambda: page(
                [
                    one
                    for one in listed(self.pulls)
                    if given.get("head") in (None, f"shop:{one['head']['ref']}")
                ]
            ),
            r"POST ~/issues/(\d+)/labels": lambda number: thread(number).setdefault(
                "labels", [{"name": name} for name in given["labels"]]
            ),
            "POST ~/pulls": lambda: self._pull(**given),
            "GET ~/git/ref/heads/(.+)": self._ref,
            "POST ~/git/refs": lambda: self._create_ref(**given),
            "POST ~/git/blobs": lambda: {"sha": self._blob(base64.b64decode(given["content"]))},
            "POST ~/git/trees": lambda: self._tree(**given),
            r"GET ~/git/commits/(\w+)": self._commit,
            "POST ~/git/commits": lambda: self._commit(
                self.git("commit-tree", given["tree"], "-p", *given["parents"], "-m", given["message"])
            ),
        }

    def _pull(self, title, body, head, base):
        if any(one["state"] == "open" and one["head"]["ref"] == head for one in self.pulls):
            raise Failure(422, f"A pull request already exists for shop:{head}.")
        if not self.git("rev-list", f"{base}..{head}"):
            raise Failure(422, f"No commits between {base} and {head}")
        return self.open(
            title,
            body,
            head={"ref": head, "sha": self.tip(head)},
            merged_at=None,
            node_id=f"PR_{len(self.threads) + 1}",
        )

    def _ref(self, branch):
        if not (sha := self.tip(branch)):
            raise Failure(404, "Not Found")
        return {"object": {"sha": sha}}

    def _create_ref(self, ref, sha):
        if self.git("update-ref", ref, sha, "") is None:
            raise Failure(422, "Reference already exists")
        return {"object": {"sha": sha}}

    def _blob(self, data):
        return self.git("hash-object", "-w", "--stdin", input=data)

    def _tree(self, base_tree, tree):
        index = {"GIT_INDEX_FILE": os.path.join(self.bare, "scratch-index")}
        self.git("read-tree", base_tree, env=index)
        for entry in tree:
            if entry.get("sha", "") is None:
                self.git(
                    "update-index",
                    "--index-info",
                    input=f"0 {'0' * 40}\t{entry['path']}\n".encode(),
                    env=index,
                )
                continue
            sha = entry.get("sha") or self._blob(entry["content"].encode())
            self.git("update-index", "--add", "--cacheinfo", entry["mode"], sha, entry["path"], env=index)
        return {"sha": self.git("write-tree", env=index)}

    def _commit(self, sha):
        if not (shown := self.git("show", "-s", "--format=%T%n%P%n%B", sha)):
            raise Failure(404, "Not Found")
        tree, parents, message = shown.split("\n", 2)
        return {
            "sha": sha,
            "tree": {"sha": tree},
            "parents": [{"sha": one} for one in parents.split()],
            "message": message.strip(),
        }

    def _graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"login": self.login}}}
        if "AutoMerge" in query:
            pull = next(one for one in self.pulls if one["node_id"] == variables["input"]["pullRequestId"])
            pull["auto_merge"] = {"enabled_by": {"login": self.login}} if "enable" in query else None
            return {"data": {}}
        (update,) = variables["input"]["refUpdates"]
        before = [update["beforeOid"]] if "beforeOid" in update else []
        if not update["force"] or self.git("update-ref", update["name"], update["afterOid"], *before) is None:
            return {"data": None, "errors": [{"message": "Something went wrong while executing your query."}]}
        return {"data": {"updateRefs": {"clientMutationId": None}}}

    def _checked(self, request, status, answer):
        if openapi.available():
            try:
                _conform(request, status, answer)
            except Exception as error:
                self.faults.append(f"{request.method} {request.path}: {str(error)[:500]}")
        return answer


def _conform(request, status, answer):
    operation = openapi.operation(request.method, request.path)
    declared = {openapi.resolve(one)["name"] for one in operation.get("parameters", ())}
    assert request.query.keys() <= declared, f"undeclared parameters in {request.query}"
    if request.body:
        _validate(operation["requestBody"], request.json, required=True)
    _validate(openapi.resolve(operation["responses"][str(status)]), answer, required=False)


def _validate(holder, value, required):
    """Each field must be declared, with this type. Answers may leave out fields that nobody reads."""
    from jsonschema import Draft4Validator, ValidationError, validators

    def properties(validator, declared, instance, schema):
        if isinstance(instance, dict) and (invented := instance.keys() - declared.keys()):
            yield ValidationError(f"undeclared fields {invented}")
        yield from Draft4Validator.VALIDATORS["properties"](validator, declared, instance, schema)

    def together(validator, parts, instance, schema):
        declared = {
            name: one for part in parts for name, one in openapi.resolve(part).get("properties", {}).items()
        }
        yield from validator.descend(instance, {"properties": declared} if parts[1:] else parts[0])

    rules = {"properties": properties, "allOf": together} | (
        {} if required else {"required": lambda *_: (), "oneOf": Draft4Validator.VALIDATORS["anyOf"]}
    )
    schema = {
        "allOf": [holder["content"]["application/json"]["schema"]],
        "components": openapi.description()["components"],
    }
    validators.extend(Draft4Validator, rules)(schema).validate(value)
