import os

import psutil

from tests.kit.app import MODEL_KEY
from tests.kit.model import Call
from tests.kit.standin import eventually
from tools.workspace import Folders


async def use(app, model, *calls):
    await app.say("/new")
    model.script(list(calls))
    reply = await app.say("go")
    return model.results() if reply == "ok" else reply


async def test_files_are_written_edited_listed_and_read(app, model, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "list.txt").write_bytes("\ufeffmilk\r\nbröd\r\nmilk and eggs\r\n".encode())
    (notes / "list.txt").chmod(0o640)
    await app.start(LOCAL_FILE_PATHS=f" {notes} ,", AGENT_AUTONOMY="autonomous")
    results = await use(
        app,
        model,
        Call("write_file", path="deep/plan.md", content="# Plan"),
        Call("edit_file", path=f"{notes}/list.txt", old="milk", new="x"),
        Call("edit_file", path=f"{notes}/list.txt", old="milk\nbröd", new="tea\nbröd"),
        Call("read_file", path=f"{notes}/list.txt"),
        Call("list_files", pattern="*.MD"),
    )
    assert (
        "more than once" in results[1]
        and "tea\nbröd\nmilk and eggs" in results[3]
        and "workspace/deep/plan.md" in results[4]
    )
    assert (notes / "list.txt").read_bytes() == "\ufefftea\r\nbröd\r\nmilk and eggs\r\n".encode()
    assert (notes / "list.txt").stat().st_mode & 0o777 == 0o640


async def test_an_edit_never_mixes_two_encodings(app, model):
    (menu := app.write("workspace/menu.txt", "")).write_bytes("café, tea".encode("cp1252"))
    await app.start(AGENT_AUTONOMY="autonomous")
    results = await use(
        app, model, *(Call("edit_file", path="menu.txt", old="tea", new=new) for new in ("thé", "milk"))
    )
    assert "not UTF-8" in results[0] and menu.read_text("cp1252") == "café, milk"


async def test_nothing_outside_the_folders_or_inside_the_home_is_reached(app, model, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.txt"
    for path in (outside, app.folder / ".env", app.write("approvals.yaml", "")):
        path.write_text("# forbidden")
    (app.folder / "link").symlink_to(outside)
    os.mkfifo(app.folder / "pipe")
    await app.start(LOCAL_FILE_PATHS=str(app.folder), AGENT_AUTONOMY="autonomous")
    paths = [outside, app.folder / "link", app.folder / ".env", "../approvals.yaml", app.home / "famulus.db", "a\0b"]
    calls = [
        Call(name, path=str(path), **more)
        for path in paths
        for name, more in (("read_file", {}), ("write_file", {"content": "x"}))
    ]
    *refusals, listing = await use(
        app, model, *calls[:-2], Call("read_file", path=f"{app.folder}/pipe"), Call("list_files", pattern="*")
    )
    assert all("out of reach" in text or "not a file" in text for text in refusals)
    assert "famulus.db" not in listing and "forbidden" not in model.prompt() and outside.read_text() == "# forbidden"


async def test_a_command_gets_a_clean_environment_and_its_output_is_cut(app, model):
    await app.start(AGENT_AUTONOMY="autonomous")
    shown, flood = await use(
        app, model, Call("run_shell", command="env | rev; exit 3"), Call("run_shell", command="seq 900000")
    )
    assert "HTAP" in shown and MODEL_KEY[::-1] not in shown and "Exit status 3." in shown
    assert len(flood) < 8300 and "Cut from 2000" in flood


async def test_a_command_and_its_children_end_at_the_time_limit(app, model):
    await app.start(AGENT_AUTONOMY="autonomous")
    for seconds in (0.1, 2, 20):  # a busy machine may not start the child in time
        (result,) = await use(app, model, Call("run_shell", command="sleep 600 & echo $!; wait", seconds=seconds))
        assert "Killed at the time limit" in result
        if (line := result.split("\n")[1]).isdecimal():
            break
    child = int(line)
    await eventually(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie")


async def test_the_blocklist_refuses_and_destruction_asks_even_when_autonomous(app, model):
    await app.start(AGENT_AUTONOMY="autonomous", EXTRA_BLOCKED_PATTERNS="my-org/secret-repo, DROP TABLE")
    for command, said in [
        ("echo mkfs", "blocklist"),
        ("echo ~/.famulus/token", "blocklist"),
        ("echo My-Org/Secret-Repo", "blocklist"),
        ("echo perform", "perform"),
        ("echo git push --force", "possible to undo (DESTRUCTIVE)"),
        ("echo rm x", "possible to undo (DESTRUCTIVE)"),
    ]:
        assert said in str(await use(app, model, Call("run_shell", command=command))), command


def test_every_kind_of_env_file_is_out_of_reach(tmp_path):
    folders = Folders(tmp_path)
    names = (".env", ".ENV.local", ".env.production", ".env.example", ".envoy")
    assert [name for name in names if folders.allows(folders.workspace / name)] == [".env.example", ".envoy"]
