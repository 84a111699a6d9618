import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kit.github import REPO, enable, run_job, said
from tests.kit.model import Call
from tests.kit.services import use
from tests.kit.standin import eventually
from tools.projects import Project, parse

PROGRAM = """#!/bin/sh
here=$(dirname "$0")
echo "$* token=$RAILWAY_TOKEN$GITHUB_TOKEN" >> "$here/calls"
case $1 in
  restart) case $* in *--json*) ;; *) echo "Deployment crashed" >&2; exit 1 ;; esac ;;
  deployment) cat "$here/deployments" ;;
  logs) echo '{"timestamp": "noon", "message": "out of memory"}' ;;
esac
"""
TARGET = "--service=api --environment=production token=railway-token"


@pytest.fixture
async def railway(app, github, tmp_path):
    (program := tmp_path / "railway").write_text(PROGRAM)
    program.chmod(0o755)
    lines = f"- repo: {REPO}\n- railway-service: api\n- railway-environment: production\n- path: {tmp_path}"
    app.write("context/projects.md", f"## Shop\n{lines}\n## Old\n- repo: gone/old")

    class Railway:
        def becomes(self, status):
            (tmp_path / "deployments").write_text(json.dumps([{"id": "d1", "status": status, "createdAt": "noon"}]))

        def calls(self):
            return (tmp_path / "calls").read_text().splitlines()

    Railway().becomes("SUCCESS")
    times = {"DEVOPS_HEALTH_TIME": "every 24h", "DEVOPS_DIGEST_TIME": "every 24h"}
    await app.start(**github.variables, **times, RAILWAY_PROGRAM=str(program), RAILWAY_TOKEN="railway-token")
    return Railway()


async def test_the_digest_needs_no_model_and_names_what_it_could_not_read(app, model, github, railway):
    for number in range(3):
        github.open(f"Change {number}", sha=f"s{number}")
    github.failing["s2"], github.failed_earlier = "boom", {"s1", "s2"}
    old = "2020-01-01T00:00:00Z"
    github.branches |= {"topic": ("s0", old), "fresh": ("f", datetime.now(UTC).isoformat()), "forgotten": ("o", old)}
    await enable(app, "devops")
    await run_job(app, "devops:digest")
    digest = await said(app, "Open pull requests: 3")
    assert "days old, failing tests)" in digest and "1 of the 2 looked at: forgotten" in digest
    assert digest.count("failing") == 1
    assert "**gone/old** could not be read: GitHub answered 404" in digest and not model.requests


async def test_the_health_check_wakes_the_model_only_for_a_new_fault(app, model, railway):
    app.write("context/projects.md", f"## Shop\nrepo: {REPO}\nrailway-service: api\nrailway-environment: production")
    await enable(app, "devops")
    for status in ("SUCCESS", "BUILDING"):
        railway.becomes(status)
        await run_job(app, "devops:health")
    assert not model.requests
    model.script(Call("railway_logs"), "P1: it ran out of memory.")
    railway.becomes("CRASHED")
    await run_job(app, "devops:health")
    await said(app, "P1: it ran out")
    assert "noon out of memory" in model.results()[0] and f"logs d1 --lines=80 --json {TARGET}" in railway.calls()
    assert "Shop/api has crashed" in await app.say("/agents")
    for status in ("CRASHED", "DEPLOYING", "SUCCESS"):
        railway.becomes(status)
        await run_job(app, "devops:health")
    told = [reply for reply in await app.replies() if reply.startswith("Health check")]
    assert told == ["Health check:\n- Shop/api has crashed.", "Health check:\n- Shop/api is well again."]
    assert len(model.requests) == 2


async def test_it_deploys_by_itself_but_asks_before_a_removal(app, model, railway):
    await app.say("/agent devops")
    model.script(Call("project_health"), Call("railway_status"), Call("railway_deploy", service="api --yes"))
    model.script(Call("railway_deploy", service="api"), Call("railway_down", service="api"))
    assert "DESTRUCTIVE" in await app.say("Deploy the shop, then take it down")
    assert "SUCCESS noon d1" in model.results()[1] and "Name one of these" in model.results()[2]
    assert [call for call in railway.calls() if not call.startswith("deployment")] == [f"up --detach {TARGET}"]
    await app.approve()
    await eventually(lambda: railway.calls()[-1] == f"down --yes {TARGET}")


async def test_a_restart_does_not_wait_and_a_project_needs_its_environment(app, railway):
    await app.say("/agent devops")
    assert "starting again" in (await use(app, "railway_restart", approved=True)).text
    app.write("context/projects.md", "## Shop\nrailway-service: api\nrailway-project: p1")
    assert "`railway-environment:`" in (await use(app, "railway_status")).text


@pytest.mark.parametrize(
    "line",
    [
        "- repo: acme/shop",
        "* **Repo:** `acme/shop`",
        "1. **Repository**: https://github.com/acme/shop/",
        "repo:git@github.com:acme/shop.git\r",
        "\t- GitHub: [shop](https://github.com/acme/shop)",
        "- repo: acme/shop <!-- ours -->\n<!--\n- repo: old/one\n-->",
    ],
)
def test_a_repository_may_be_written_in_any_usual_way(line):
    assert parse(f"## **Shop**\n- Status: busy\n{line}") == ([Project("Shop", ("acme/shop",))], [])


@pytest.mark.parametrize(
    "text",
    [
        "## Shop\nrepo: a/b (private, old), a/c\npath: ~/shop  # laptop\ntest: `make test` (slow)",
        "Shop\n====\n- Repos:\n  - a/b\n  - a/c\n- a/note\n- Local path: ~/shop\n- Test command: make test",
        "## Shop\n- GitHub:\n  - **GitHub repo:** a/b, a/c\n---\n```sh\n# x\n```\npath: ~/shop\ntest: make test",
    ],
)
def test_a_project_may_be_laid_out_in_any_usual_way(text):
    assert parse(text) == ([Project("Shop", ("a/b", "a/c"), "~/shop", "make test")], [])


def test_projects_that_share_a_heading_do_not_take_each_others_checkout():
    (project,), (problem,) = parse("**A**\nrepo: a/a\npath: ~/a\n\n**B**\nrepo: b/b\npath: ~/b")
    assert project.path == "~/a" and "line 7" in problem and "heading of its own" in problem


def test_a_bad_line_is_named_and_harms_no_other():
    projects, problems = parse("# A\nrepo: acme/..\npath: code\n# B\nrepo: acme/b, acme/c")
    assert projects == [Project("B", ("acme/b", "acme/c"))] and "line 2" in problems[0] and "line 3" in problems[1]


@given(st.text("ab/.?#%@:- ", max_size=12))
def test_no_repository_name_can_change_a_path(text):
    for project in parse(f"repo: {text}")[0]:
        owner, name = project.repos[0].split("/")
        assert owner and name.strip(".") and not set(owner + name) & set("?#%@: ")


async def test_railways_tools_are_hidden_without_its_program(app, tmp_path):
    await app.start(RAILWAY_PROGRAM=str(tmp_path / "absent"))
    assert not await app.assistant.registry.find("railway_deploy")
    assert "Install railway" in await app.say("/status all")
