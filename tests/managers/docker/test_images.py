import base64
import json
import os
import sys

import pytest

from tests.lookup.test_lookup import reasons, rows
from tests.managers.actions.test_actions import CI, findings

DIGEST = "sha256:" + "a" * 64


def test_every_kind_of_reference_is_listed_or_skipped(depbump, repo):
    repo.write({
        "Dockerfile": f"""
            # syntax=docker/dockerfile:1.7
            ARG PYTHON="3.11" BASE=alpine:3.18
            ARG UNSET
            from --platform=linux/arm64 python:${{PYTHON}} as Build
            RUN <<EOF
            FROM python:2 is no instruction
            EOF
            RUN --mount=type=bind,from=reg.example:5000/tools/cli:v2,target=/x \\
                # a comment
                true
            FROM build AS tests
            FROM \\
              python:$PYTHON-slim
            COPY --from=0 /a /a
            COPY --from=ghcr.io/org/uv:0.4.1@{DIGEST} /uv /bin/
            FROM ${{BASE}}
            FROM scratch
            FROM node:${{UNSET}}
            FROM debian:bookworm
            """,
        "deploy/compose.prod.yaml": """
            x-base: &base {image: "redis:${REDIS:-7.2}"}
            services:
              cache: {<<: *base}
              app: {image: "me/app:1.0", build: .}
            """,
        CI: """
            jobs:
              a:
                container: golang:1.22
                services:
                  db: {image: postgres:15}
                steps:
                  - uses: docker://org/lint:2
            """,
        "Dockerfile.dockerignore": "FROM no:1\n",
    })  # fmt: skip
    listed = depbump.json("deps", "--manager", "docker")
    assert {name: (row["current"], row["line"], *row["features"]) for name, row in rows(listed).items()} == {
        "docker/dockerfile": ("1.7", 1),
        "python": ("3.11-slim", 2, "3.11", "linux/arm64"),
        "reg.example:5000/tools/cli": ("v2", 8),
        "ghcr.io/org/uv": ("0.4.1", 15),
        "alpine": ("3.18", 2),
        "redis": ("7.2", 1),
        "golang": ("1.22", 3),
        "postgres": ("15", 5),
        "org/lint": ("2", 7),
    }
    assert set(reasons(listed)) == {"node", "debian", "me/app"}


def test_tags_keep_their_variant_and_precision_and_a_digest_moves_along(depbump, repo, hub, images):
    old = images.push("library/snake", "3.11 3.11.9 3.11-slim 3.11.9-slim")
    images.push("library/snake", "3.12 3.12-slim 3.12.1-slim")
    new = images.push("library/snake", "3.13 3.13.1 3.13.1-alpine 3.14rc1 20240101 3")
    text = "ARG V={0}\r\nFROM snake:$V AS a\r\nFROM snake:${{V}}-slim # why\r\n"
    compose = "services:\n  a:\n    image: 'snake:{1}@{2}'\n"
    repo.write({"Dockerfile": text.format("3.11").encode(), "compose.yml": compose.format(0, "3.11.9", old)})

    assert [row["target"] for row in depbump.json("outdated")["dependencies"]] == ["3.12-slim", "3.13.1"]
    assert hub.pulls_left == 100
    depbump("apply", "--only", "snake")

    assert (repo.read("Dockerfile"), repo.read("compose.yml")) == (
        text.format("3.12"),
        compose.format(0, "3.13.1", new),
    )


@pytest.mark.slow
def test_a_tag_that_lacks_a_platform_in_use_is_passed_over(depbump, repo, images):
    for tag, platforms in (
        ("1", "linux/amd64 linux/arm64/v8"),
        ("2", "linux/amd64 linux/arm64"),
        ("3", "linux/amd64"),
    ):
        images.push("arch", tag, platforms)
    repo.write({"Dockerfile": f"FROM {images.host}/arch:1\n"})
    assert findings(depbump.upgrades()[f"{images.host}/arch"]) == {("review", f"{images.host}/arch", 1)}

    repo.write({CI: "jobs:\n  a:\n    steps:\n      - with:\n          platforms: linux/amd64,linux/arm64\n"})
    behind = depbump.json("outdated")
    assert behind["dependencies"][0]["target"] == "2"
    assert f"{images.host}/arch 3 has no image for linux/arm64." in behind["notices"]


def test_changes_of_the_config_are_found_where_they_matter(depbump, repo, hub, images):
    old = {"ExposedPorts": {"80/tcp": {}}, "Volumes": {"/data": {}}, "Entrypoint": ["old"]}
    images.push("org/db", "1.0.0", **old)
    images.push("org/db", "1.0.1", **old, User="0")
    images.push(
        "org/db", "2.0.0", ExposedPorts={"8080/tcp": {}}, Volumes={"/db": {}}, Entrypoint=["new"], User="db"
    )
    repo.write({
        "compose.yml": """
            services:
              db:
                image: org/db:1.0.0
                user: me
                ports: ["127.0.0.1:8000:80"]
                volumes:
                  - store:/data/
            """,
        "Dockerfile": "FROM org/db:1.0.0 AS build\nRUN make\nUSER me\nFROM scratch\n",
        "copy.Dockerfile": "FROM scratch\nCOPY --from=org/db:1.0.0 /bin/db /\n",
    })  # fmt: skip

    upgrades = {one["manifest"]: one for one in depbump.json("plan")["upgrades"]}

    assert findings(upgrades["compose.yml"]) == {
        ("review", "org/db(Entrypoint)", 3),
        ("review", "org/db(80)", 5),
        ("review", "org/db(/data)", 7),
        ("review", "org/db(volume)", 3),
    }
    assert findings(upgrades["Dockerfile"]) == {("review", "org/db(User)", 1)}
    assert (upgrades["copy.Dockerfile"]["verdict"], upgrades["compose.yml"]["safe_target"]) == (
        "unknown",
        "1.0.1",
    )
    assert depbump.json("plan", "--offline")["upgrades"] == list(upgrades.values())


@pytest.mark.slow
def test_notes_are_found_by_the_source_label(depbump, repo, hub, images, registry):
    for tag in "1.0.0", "1.0.1":
        labels = {"org.opencontainers.image.source": "https://github.com/org/noted.git"}
        images.push("org/noted", f"{tag}-alpine", Labels=labels)
    body = "## Breaking changes\n\n- The `OLD_NAME` environment variable was removed.\n"
    registry.routes["/absent/repos/org/noted/releases"] = [
        {"tag_name": "v1.0.1", "html_url": "https://example.com", "body": body}
    ]
    repo.write({"Dockerfile": "FROM org/noted:1.0.0-alpine\nENV OLD_NAME=1\n"})
    upgrade = depbump.upgrades("--sources", "registry,forge")["org/noted"]
    assert findings(upgrade) == {("review", "OLD_NAME", 2)}


@pytest.mark.parametrize("kept_by", ["the config", "a helper"])
@pytest.mark.slow
def test_a_login_goes_only_to_a_repository_that_needs_it(depbump, repo, hub, images, env, tmp_path, kept_by):
    for name in "corp/closed", "corp/open":
        images.push(name, "1"), images.push(name, "2")
    hub.private["corp/closed"] = "me:dummy-password"
    repo.write({"Dockerfile": f"FROM {hub.host}/corp/closed:1\nFROM {hub.host}/corp/open:1\n"})
    assert "docker login" in reasons(depbump.json("outdated"))[f"{hub.host}/corp/closed"]

    login = base64.b64encode(b"me:dummy-password").decode()
    config = (
        {"auths": {hub.host: {"auth": login}}}
        if kept_by == "the config"
        else {"credHelpers": {hub.host: "x"}}
    )
    (tmp_path / "config.json").write_text(json.dumps(config))
    helper = tmp_path / "docker-credential-x"
    helper.write_text(
        f'#!/bin/sh\n[ "$(cat)" = {hub.host} ] && echo \'{{"Username": "me", "Secret": "dummy-password"}}\''
    )
    helper.chmod(0o755)
    env |= {"DOCKER_CONFIG": str(tmp_path), "PATH": f"{tmp_path}{os.pathsep}{env['PATH']}"}

    assert len(depbump.upgrades()) == 2
    assert {one.query["scope"] for one in hub.requests if login in str(one.headers)} == {
        "repository:corp/closed:pull"
    }


@pytest.mark.slow
def test_a_rate_limit_costs_the_images_alone(depbump, repo, hub, images, registry):
    for name in "abc":
        images.push(f"limited/{name}", "1.0.0"), images.push(f"limited/{name}", "1.0.1")
    registry.pypi("a", "1.0"), registry.pypi("a", "1.0.1")
    repo.write(
        {
            "Dockerfile": "".join(f"FROM limited/{name}:1.0.0\n" for name in "abc"),
            "requirements.txt": "a==1.0",
        }
    )
    hub.pulls_left = 0

    upgrades = depbump.upgrades(status=3)

    assert [one["verdict"] for one in upgrades.values()] == ["unknown", "unknown", "unknown", "safe"]
    assert "rate limit" in upgrades["limited/a"]["reason"]
    assert hub.pulls_left >= -3


@pytest.mark.slow
def test_the_image_of_a_runtime_moves_in_its_step(depbump, repo, hub, images):
    images.push("library/python", "3.11-slim 3.12 3.12-slim 3.13-slim")
    repo.write({"Dockerfile": "FROM python:3.11-slim\n", "a.py": "import imp\n"})

    (step,) = depbump.json("plan", "--only", "python@3.12")["steps"]
    depbump("apply", "--only", "python@3.12")

    assert (step["verdict"], len(step["upgrades"])) == ("breaks", 2)
    assert repo.read("Dockerfile") == "FROM python:3.12-slim\n"


@pytest.mark.slow
def test_the_step_of_a_runtime_is_tested_once_a_check_builds_its_image(depbump, repo, registry, hub, images):
    here = f"3.{sys.version_info.minor}"
    for line in "3.2", here:
        images.push("library/python", f"{line}-alpine")
    registry.pypi("lib", "1.0")
    log = r"sed 's|FROM |#4 [1/2] FROM docker.io/library/|' Dockerfile"  # as BuildKit prints it
    repo.write({"Dockerfile": "FROM python:3.2-alpine\n", "requirements.txt": "lib==1.0\n"})
    repo.commit()
    only = "--only", f"python@{here}"

    said = depbump("upgrade", *only, "--check", "python -c 1").stdout
    assert "`docker build .`" in said
    assert "The checks passed with it, but" in said
    assert repo.read("Dockerfile") == "FROM python:3.2-alpine\n"

    depbump("upgrade", *only, "--check", "python -c 1", "--check", log)
    assert repo.read("Dockerfile") == f"FROM python:{here}-alpine\n"
