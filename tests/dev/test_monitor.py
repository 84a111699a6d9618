import json
import time

import pytest

from tests.kit.github import REPO, TOKEN, confining, enable, git, run_job, said
from tests.kit.model import Call, Status
from tools.github import GitHub, GitHubSettings, RateLimited

POLL = f"github:{REPO}"


async def start(app, github, projects=f"repo: {REPO}", **variables):
    app.write("context/projects.md", projects)
    await app.start(**github.variables, GITHUB_POLL_TIME="every 24h", **variables)
    return await enable(app, "github")


def review(line):
    return "```json\n" + json.dumps(
        {"summary": "Hm.", "comments": [{"path": "a.py", "line": line, "body": "Off by one"}]}
    )


async def test_it_describes_and_reviews_once_and_then_costs_nothing(app, model, github):
    github.open(body=None)
    second = github.open(sha="abc2", diff="+" * 200_000)
    github.open(sha="abc3", draft=True)
    model["fast"].script("Sets x.")
    model["coding"].script(review(1), review(500), "Not JSON, but fine.")
    assert f"github_review on {REPO}" in await start(app, github)
    assert "#1 (A change): described" in (await run_job(app, POLL)).outcome
    assert github.pulls[1]["body"].startswith("Sets x.") and second["body"] == "Why."
    assert github.reviews[1][0]["comments"][0]["line"] == 1 and github.reviews[1][0]["event"] == "COMMENT"
    assert "`a.py:500` Off by one" in github.reviews[2][0]["body"] and not github.reviews[3]
    assert "big.py" in model["coding"].prompt() and len(model["coding"].prompt()) < 70_000

    await run_job(app, POLL)
    github.requests.clear()
    assert (await run_job(app, POLL)).outcome == ""
    assert {status for *_, status in github.requests} == {304}
    await app.restart()
    second["head"]["sha"] = "abc4"
    await run_job(app, POLL)
    assert [each["commit_id"] for each in github.reviews[2]] == ["abc2", "abc4"] and len(github.reviews[1]) == 1
    assert (len(model.requests), len(model["fast"].requests), len(model["coding"].requests)) == (0, 1, 3)

    await app.assistant.state.set(f"github:pull:{REPO}#1", None)  # as after a crash just past the posting
    await run_job(app, POLL)
    assert len(github.reviews[1]) == 1


async def test_a_comment_with_no_line_joins_the_summary_and_a_closed_one_is_forgotten(app, model, github):
    github.open()
    model["coding"].script(review(None))
    await start(app, github)
    await run_job(app, POLL)
    assert github.reviews[1][0]["body"].startswith("Hm.\n\nOff by one\n")

    github.pulls.clear()
    await run_job(app, POLL)
    assert not await app.assistant.state.under("github:pull:")


async def test_an_outage_loses_no_review_and_forks_are_rationed(app, model, github):
    for sha in ("f1", "f2"):
        github.open(sha=sha, fork=True)
    model["coding"].script(Status(400))
    await start(app, github, GITHUB_DAILY_FORKS="1")
    assert "No model could answer" in (await run_job(app, POLL)).outcome
    await run_job(app, POLL)
    assert [len(github.reviews[number]) for number in (1, 2)] == [1, 0]


@confining
async def test_fixes_are_bounded_and_forks_and_the_default_branch_are_left_alone(app, model, github):
    projects = github.make_repository("grep -q sum prices.py")
    git(github.checkout, "push", "origin", "main:topic")
    first = git(github.remote, "rev-parse", "topic")
    pull = github.open(sha=first)
    github.open(sha=first, fork=True)
    github.open(sha=first, branch="main")
    github.failing[first], github.fine_grained = "assert 2 == 3", True
    github.running.add(first)
    model["coding"].script(Call("code_edit", path="prices.py", old="max", new="sum"), "Sums.")
    await start(app, github, projects, GITHUB_REVIEW="false", GITHUB_FIX_ATTEMPTS="1")
    assert (await run_job(app, POLL)).outcome == ""
    github.running.clear()
    assert (await run_job(app, POLL)).outcome.count("trying a fix") == 1
    await said(app, "I pushed")
    assert (
        "assert 2 == 3" in model["coding"].prompt(0)
        and git(github.remote, "rev-parse", "topic~", "main") == f"{first}\n{first}"
    )

    pull["head"]["sha"] = git(github.remote, "rev-parse", "topic")
    github.failing[pull["head"]["sha"]] = "still"
    assert "leave it to you" in (await run_job(app, POLL)).outcome
    assert (await run_job(app, POLL)).outcome == "" and not await app.get("/approvals")
    assert sum(path.endswith("check-runs") for _, path, _ in github.requests) == 1


async def test_with_no_sandbox_a_failure_is_only_reported(app, model, github):
    github.failing[github.open()["head"]["sha"]] = "boom"
    await start(app, github, GITHUB_REVIEW="false", CODER_SANDBOX="false")
    assert "failing tests. Automatic fixing is off" in (await run_job(app, POLL)).outcome
    assert not model["coding"].requests and not await app.get("/approvals")


async def test_it_is_listed_with_no_key(app):
    await app.start()
    assert "GITHUB_TOKEN" in next(line for line in (await app.say("/agents")).splitlines() if "**github**" in line)


@pytest.mark.parametrize(
    "refusal",
    [
        {"status": 429},
        {"status": 403, "headers": {"retry-after": "600"}},
        {"status": 403, "headers": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 9999)}},
    ],
)
async def test_a_rate_limit_is_waited_out(github, refusal):
    client = GitHub(GitHubSettings(token=TOKEN, api_url=github.url))
    github.refusals.append(refusal)
    for _ in range(2):
        with pytest.raises(RateLimited):
            await client.checks(REPO, "abc1")
    assert len(github.requests) == 1
    await client.close()
