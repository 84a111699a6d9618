import os

import pytest

from agent.jobs import Jobs
from tests.kit.github import GIT, TOKEN, confining, git, said
from tests.kit.model import HANG, Call
from tests.kit.services import use
from tests.kit.standin import eventually
from tools import Fault
from tools.packs.coder.worktree import Remote, Worktree

FIX = Call("code_edit", path="prices.py", old="max", new="sum")
QUICK = "grep -q sum prices.py"


async def begin(app, task="/code Add prices up"):
    assert "start_coding" in await app.say(task)
    await app.decide()


@confining
async def test_one_approval_takes_a_request_to_a_pull_request(app, model, github):
    app.write("context/projects.md", github.make_repository())
    app.write("context/personal.md", "I live at Rose Cottage")
    (github.checkout / "draft.txt").write_text("not committed")
    before = {path: path.read_bytes() for path in github.checkout.glob(".git/**/*") if path.is_file()}
    look = Call("code_run", command=f"git log --oneline; env; ls {app.home} {github.checkout}")
    model["fast"].script("1. Sum or mean?", "Change max to sum.")
    model["coding"].script(
        [Call("code_list"), Call("code_read", path="prices.py")], look, FIX, Call("code_diff"), "Sums."
    )
    await app.start(**github.variables)
    await begin(app)
    await said(app, "Sum or mean?")
    model.script(Call("call_tool", name="answer_coder", arguments={"text": "The sum."}), "Passed on.")
    assert "has your answer" in await app.say("The sum.") and "answer_coder(text)" in model.prompt(0)

    assert "pull/1" in await said(app, "The tests pass")
    branch = github.pulls[1]["head"]["ref"]
    assert (github.pulls[1]["title"], github.pulls[1]["body"]) == ("Add prices up", "Sums.")
    assert git(github.remote, "diff", "--name-only", "main", branch) == "prices.py"
    assert "max" in git(github.remote, "show", "main:prices.py")
    assert before == {path: path.read_bytes() for path in github.checkout.glob(".git/**/*") if path.is_file()}
    listed, _, looked, _, diff = model["coding"].results()
    assert "test_prices.py" in listed and "Begin" in looked and "+    return sum(prices)" in diff
    assert "draft.txt" not in looked and "context" not in looked and "[secret]" not in looked
    prompt = model["coding"].prompt()
    assert "The sum." in prompt and "Change max to sum." in prompt and "Rose Cottage" not in prompt
    assert not app.files_holding(TOKEN) and not list(app.home.glob("coding/*/prices.py"))


@confining
async def test_failing_tests_keep_the_branch_whatever_the_model_claims(app, model, github):
    app.write("context/projects.md", github.make_repository())
    model["coding"].script(Call("code_edit", path="prices.py", old="max", new="min"), "All tests pass!")
    await app.start(**github.variables)
    await begin(app)
    report = await said(app, "did not pass")
    (kept,) = app.home.glob("coding/*/prices.py")
    assert "1 failed" in report and str(kept.parent) in report
    assert git(kept.parent, "log", "-1", "--format=%s") == "Add prices up"
    assert github.heads() == ["main"] and not github.pulls

    commit = git(kept.parent, "rev-parse", "HEAD")
    assert (await app.post("/memory/forget", text="prices up", confirm=True))["still_in"] == []
    assert git(kept.parent, "log", "-1", "--format=%s") == "[forgotten]" and not git(kept.parent, "diff", "HEAD")
    assert commit not in git(kept.parent, "cat-file", "--batch-all-objects", "--batch-check")
    (store,) = (await app.post("/memory/forget", text="min prices", confirm=True))["still_in"]
    assert store.endswith(".git")


@confining
async def test_crashes_at_each_wait_give_one_question_and_one_pull_request(app, model, github):
    stalls_once = f"[ -e begun ] || (touch begun; sleep 60); {QUICK}"
    app.write("context/projects.md", github.make_repository(stalls_once))
    model["fast"].script("Which total?")
    model["coding"].script(FIX, HANG, "Assumptions: the sum.")
    github.hang_after_pull = True
    await app.start(**github.variables)
    await begin(app)
    await said(app, "Which total?")
    await app.restart(CODER_ANSWER_SECONDS="0")
    await eventually(lambda: len(model["coding"].requests) == 2)
    assert "No coding job is waiting" in await app.say("/code answer late")
    await app.restart()
    await eventually(lambda: list(app.home.glob("coding/*/begun")))
    await app.restart()
    await eventually(lambda: github.pulls)
    await app.restart()
    assert "pull/1" in await said(app, "The tests pass")
    assert len(github.pulls) == 1 and len(model["fast"].requests) == 2 and "Nobody answered" in model["coding"].prompt()
    assert sum("Which total?" in reply for reply in await app.replies()) == 1


async def test_a_cancelled_job_publishes_nothing(app, model, github):
    app.write("context/projects.md", github.make_repository(QUICK))
    model["coding"].script(FIX, HANG)
    await app.start(**github.variables)
    await begin(app)
    await eventually(lambda: len(model["coding"].requests) == 2)
    assert "working" in await app.say("/jobs")
    await app.say("/cancel 1")
    await app.restart()
    assert (await Jobs(app.assistant).get(1)).status == "cancelled" and github.heads() == ["main"]


async def test_handed_over_with_no_sandbox_each_command_asks(app, model, github):
    github.make_repository()
    model.script(Call("hand_over", agent="coder", task="Add prices up"))
    model.default = lambda request: (
        Call("start_coding", task="Add prices up")
        if "coder agent." in str(request) and len(request["messages"]) == 2
        else "ok"
    )
    model["fast"].script("Which total?")
    model["coding"].script(Call("code_run", command="echo looked"), FIX, "Sums.")
    await app.start(CODER_SANDBOX="false", CODER_TEST_COMMAND=QUICK)
    await app.say(f"/remember default_repo {github.checkout}")  # and no projects.md
    await app.say("Make the shop add prices up")
    await app.decide()
    await said(app, "Which total?")
    await app.say("/code answer 2 and 1 make 3")
    for command in ("echo looked", QUICK):
        (asked,) = await eventually(lambda: app.get("/approvals"))
        assert asked["arguments"] == {"command": command} and github.heads() == ["main"]
        await app.decide()
    assert "needs GITHUB_TOKEN" in await said(app, "The tests pass")
    assert len(github.heads()) == 2 and "2 and 1 make 3" in model["coding"].prompt()


async def test_mistakes_are_explained_and_job_tools_work_nowhere_else(app, model):
    await app.start()
    assert "Write `/code TASK`" in await app.say("/code")
    assert "No project in context/projects.md" in await app.say("/code Fix it")
    app.write("context/projects.md", "# A\nrepo: acme/a\n# B\nrepo: acme/b\n# Staging\nrepo: acme/b\npath: /srv/b")
    assert "Name one of these" in await app.say("/code Fix it")
    assert "project: acme/b\ntask: Fix it" in await app.say("/code b: Fix it")
    await use(app, "remember", name="default_repo", text="b", tainted=True)
    assert "Name one of these" in await app.say("/code Fix it")
    await app.say("/remember default_repo /srv/b")
    assert "project: acme/b\ntask: Mend it" in await app.say("/code Mend it")
    assert "Name one of these" in (await use(app, "start_coding", task="x", project="/srv/other")).text
    model.script([Call("code_run", command="true"), Call("run_coding_job", task="x")])
    await app.say("Go")
    assert "only inside a coding job" in model.results()[0] and "own code" in model.results()[1]


@pytest.fixture
async def tree(github, tmp_path):
    github.make_repository()
    tree = Worktree(tmp_path / "home", "shop", "job", GIT)
    remote = Remote(str(github.remote))
    tree.start = await tree.create(remote, await tree.default_branch(remote))
    return tree


async def test_nothing_written_in_the_worktree_steers_the_hosts_git(tree, github, tmp_path):
    mark, outside = tmp_path / "ran", tmp_path / "outside"
    outside.mkdir()
    (outside / "key").write_text("private")
    (tree.folder / "docs").mkdir()
    (tree.folder / "docs/key").write_text("public")
    await tree.diff()
    (tree.folder / "docs/key").unlink()
    (tree.folder / "docs").rmdir()
    (tree.folder / "docs").symlink_to(outside)
    for name in (".git", "prices.py"):
        (tree.folder / name).unlink()
    for folder in (tree.folder, tree.folder / "prices.py", tree.folder / "nested"):
        git(tmp_path, "init", folder)
        git(folder, "commit", "--allow-empty", "-m", "Nested")
        (folder / ".gitattributes").write_text("* filter=x diff=x\n")
        for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"):
            git(folder, "config", key, f"touch {mark}")
        (folder / ".git/hooks").mkdir(exist_ok=True)
        for hook in ("pre-commit", "pre-push", "post-index-change"):
            (folder / ".git/hooks" / hook).write_text(f"#!/bin/sh\ntouch {mark}\n")
            (folder / ".git/hooks" / hook).chmod(0o755)
    os.mkfifo(tree.folder / "pipe")
    (tree.folder / "node_modules").mkdir()
    (tree.folder / "node_modules/noise.js").touch()

    assert "private" not in await tree.diff()
    commit = await tree.commit(tree.start, "Change", "Famulus")
    await tree.push(Remote(str(github.remote)), commit, tree.branch)
    assert not mark.exists()
    files = git(github.remote, "ls-tree", "-r", "--name-only", tree.branch).split()
    assert {"docs", ".gitattributes"} <= set(files) and not {"docs/key", "nested", "node_modules/noise.js"} & set(files)
    with pytest.raises(Fault, match="default branch"):
        await tree.push(Remote(str(github.remote)), commit, "main")
    for path in ("docs/key", "../x", str(outside), ".git/config", ".GIT", "node_modules/noise.js", "a\0b"):
        with pytest.raises(Fault, match=r"outside|left out"):
            tree.resolve(path)
    await tree.remove()
    assert (outside / "key").exists()
