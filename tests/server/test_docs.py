"""The examples in the manual are run as they stand."""

import asyncio
import re
import sys

from tests.kit.app import ROOT
from tests.kit.model import Call


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


async def test_the_python_api_example(process, model):
    model.script(Call("to_fahrenheit", celsius=100), "It is 212 °F.")
    (example,) = blocks("docs/python.md", "python")
    python = await asyncio.create_subprocess_exec(
        sys.executable, "-c", example, env=process.variables, cwd=ROOT, stdout=asyncio.subprocess.PIPE
    )
    output = (await python.communicate())[0].decode()
    assert python.returncode == 0 and "tool to_fahrenheit" in output and "It is 212 °F." in output
    assert model.results() == ["212.0"]
