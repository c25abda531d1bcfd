"""Runs a workflow and the Action's own shell steps, as a runner would. Other actions are acted out."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml_rs

from tests.support.github import REPOSITORY, TOKEN

ROOT = Path(__file__).parents[2]
ACTION = yaml_rs.loads((ROOT / "action.yml").read_text("utf-8"))


def evaluate(expression, context):
    def python(match):
        word = match[0]
        if word[0] == "'":
            return word
        return {"&&": "and", "||": "or", "!cancelled()": "True"}.get(word) or repr(context.get(word, ""))

    return eval(re.sub(r"'[^']*'|&&|\|\||!cancelled\(\)|[a-z][\w.-]*", python, expression))


def expand(value, context):
    def written(one):
        return str(one).lower() if isinstance(one, bool) else str(one)

    return re.sub(
        r"\$\{\{(.+?)\}\}", lambda match: written(evaluate(match[1].strip(), context)), written(value)
    )


def pairs(path):
    return dict(line.split("=", 1) for line in path.read_text("utf-8").splitlines())


class Job:
    def __init__(self, folder):
        self.workspace, self.temp, self.summary = folder / "work", folder / "temp", folder / "summary.md"
        self.temp.mkdir(parents=True)
        self.summary.touch()
        self.status, self.log, self.outputs, self.environments = 0, "", {}, {}


class Runner:
    def __init__(self, folder, github, env, *, install=False):
        self.folder, self.github, self.env, self.install = folder, github, env, install
        self.python = sys.executable
        self.numbers = itertools.count(1)
        self.remotes = {REPOSITORY: github.bare}
        self.between_jobs = lambda name, artifacts: None

    def run(self, text, context=(), ref="main", again=()):
        """Returns each job by its name, or by its value in a matrix. `again` re-runs jobs of the last run."""
        self.number, self.ref, jobs = self.number if again else next(self.numbers), ref, {}
        for name in again:
            shutil.rmtree(self.artifacts.parent / name)
        context = {
            "github.token": TOKEN,
            "github.repository": REPOSITORY,
            "github.server_url": "https://github.com",
        } | dict(context)
        for name, job in yaml_rs.loads(text)["jobs"].items():
            if ("if" in job and expand(job["if"], context) != "true") or (again and name not in again):
                continue
            ((key, values),) = job.get("strategy", {}).get("matrix", {"": [name]}).items()
            for value in values:
                jobs[value] = self._job(job, context | {f"matrix.{key}": value}, value)
            context[f"needs.{name}.result"] = "failure" if jobs[value].status else "success"
            self.between_jobs(name, self.artifacts)
        return jobs

    @property
    def artifacts(self):
        return self.folder / f"run-{self.number}" / "artifacts"

    def _job(self, definition, context, name):
        job = Job(self.folder / f"run-{self.number}" / name)
        if not self.install:  # the depbump under test stands in for the one that the Action would install
            (job.temp / "depbump-venv").symlink_to(sys.prefix)
        for step in definition["steps"]:
            context["runner.temp"] = str(job.temp)
            given = {key: expand(value, context) for key, value in step.get("with", {}).items()}
            if "run" in step:
                self._shell(job, {"name": "Set up"} | step, {})
            elif step["uses"].startswith("actions/checkout@"):
                remote = self.remotes[given.get("repository", REPOSITORY)]
                self.github.git("clone", "-q", "--branch", self.ref, remote, job.workspace)
            elif step["uses"].startswith("actions/"):
                self._act(job, step, given, context)
            else:
                self._action(job, given, dict(context))
        return job

    def _action(self, job, given, context):
        assert given.keys() <= ACTION["inputs"].keys()
        for name, declared in ACTION["inputs"].items():
            context[f"inputs.{name}"] = given.get(name, expand(declared["default"], context))
        for step in ACTION["runs"]["steps"]:
            if job.status or not evaluate(step.get("if", "'always'"), context):
                continue
            values = {key: expand(value, context) for key, value in (step.get("env") or step["with"]).items()}
            outputs = (
                self._shell(job, step, values) if "run" in step else self._act(job, step, values, context)
            )
            context |= {f"steps.{step.get('id')}.outputs.{key}": value for key, value in outputs.items()}
            context[f"steps.{step.get('id')}.outcome"] = "failure" if job.status else "success"
        job.outputs = {name: expand(one["value"], context) for name, one in ACTION["outputs"].items()}

    def _shell(self, job, step, values):
        assert "${{" not in step["run"]
        (output := job.temp / "output").write_text("")
        env = self.env | {key: value for key, value in self.github.variables.items() if key != "GITHUB_TOKEN"}
        env |= {
            "RUNNER_TEMP": str(job.temp),
            "RUNNER_OS": "Linux",
            "GITHUB_ACTION_PATH": str(self.install or ROOT),
            "GITHUB_RUN_ID": str(self.number),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(job.summary),
        }
        job.environments[step["name"]] = values
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(shell, cwd=job.workspace, env=env | values, **streams)
        assert not re.search(r"^Traceback", done.stdout, re.MULTILINE), done.stdout
        job.status, job.log = done.returncode, job.log + done.stdout
        return pairs(output)

    def _act(self, job, step, given, context):
        name, cache = step["uses"].partition("@")[0].removeprefix("actions/"), self.folder / "cache"
        if name == "setup-python":
            return {"python-path": self.python}
        source, target = {
            "cache/restore": (cache, given["path"]),
            "cache/save": (given["path"], cache),
            "upload-artifact": (given["path"], self.artifacts / given.get("name", "")),
            "download-artifact": (self.artifacts / given.get("name", ""), given["path"]),
        }[name]
        if name.endswith("artifact"):  # each kind of server has only its own version
            assert ("@c6a366c" in step["uses"] or "@a9bc5e6" in step["uses"]) == (
                "github.com" not in context["github.server_url"]
            )
        if os.path.exists(source):
            if name != "download-artifact":
                shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        elif name == "download-artifact" and not step.get("continue-on-error"):
            job.status = 1
        return {}
