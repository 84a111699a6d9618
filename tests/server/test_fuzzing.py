import asyncio
import sys

import pytest

from tests.kit.app import TOKEN

# One never ends; the others read paths on this machine, or call every configured service.
LEFT_OUT = r"^/(events|imports$|doctor|memory/palace)"


@pytest.mark.slow
@pytest.mark.timeout(240)
async def test_no_request_that_the_schema_suggests_breaks_the_server(process):
    await process.start(NEWSLETTER_SOURCES="none")  # or /newsletter would read the real ones
    fuzzer = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{process.url}/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"),
        *("--checks", "not_a_server_error,response_schema_conformance", "--exclude-path-regex", LEFT_OUT),
        *("--phases", "fuzzing", "--seed", "1", "--max-examples", "8", "--suppress-health-check", "all"),
        cwd=process.folder,
        env=process.variables,
        stdout=asyncio.subprocess.PIPE,
    )
    report = (await fuzzer.communicate())[0].decode()
    assert fuzzer.returncode == 0 and "Traceback" not in process.output, report + process.output
