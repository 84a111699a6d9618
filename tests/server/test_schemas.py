import json

from mcp import types

from server.reference import reference


async def test_schemas_are_exported_in_both_forms(app):
    await app.start()
    functions = {
        each["function"]["name"]: each["function"] for each in json.loads((await app.run("tools", "openai"))[1])
    }
    tools = {each["name"]: types.Tool.model_validate(each) for each in json.loads((await app.run("tools", "mcp"))[1])}
    assert functions["run_python"]["parameters"] == tools["run_python"].input_schema
    assert tools["run_python"].input_schema["required"] == ["code"]
    assert tools["recall"].annotations.read_only_hint and not tools["remember"].annotations.read_only_hint


async def test_the_reference_holds_tools_that_are_off_and_marks_stand_ins(monkeypatch):
    monkeypatch.setenv("PATH", "")
    sections = {section.split("\n")[0]: section for section in (await reference()).split("\n## ")}
    assert "| `run_code_online(code, [language], [packages])` | `EXECUTE`, paid |" in sections["code"]
    assert "E2B_API_KEY" in sections["code"] and "stand-in" in sections["code"] and "stand-in" not in sections["notes"]
    assert "stand-in" in sections["delegation"]
    for pack, name, program in (("code", "run_code", "bubblewrap"), ("devops", "railway_logs", "railway")):
        assert f"`{name}(" in sections[pack] and f"Install {program}" in sections[pack]
