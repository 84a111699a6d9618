"""A rented machine with the internet and package managers. Load it with `discovery.load`."""

import asyncio
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import httpx
from e2b import AuthenticationException, SandboxException, ServiceBusyException, TimeoutException
from e2b_code_interpreter import AsyncSandbox  # type: ignore[import-untyped]

from agent.context import Result
from memory.faults import Fault
from tools.sandbox import Language, Output, outcome

logger = logging.getLogger(__name__)
SPARE_SECONDS = 30  # the machine ends itself this long after the time limit, should we die first
_INSTALL = """import subprocess
_done = subprocess.run({command}, capture_output=True, text=True)
if _done.returncode:
    raise RuntimeError("Cannot install the packages: " + _done.stderr[-2000:])"""


@dataclass(frozen=True, slots=True)
class E2B:
    seconds: int
    api_key: str = field(repr=False)
    api_url: str
    sandbox_url: str = ""
    packages: Sequence[str] = ()

    async def run(self, code: str, language: Language = "python") -> Result:
        try:
            machine = await AsyncSandbox.create(
                timeout=self.seconds + SPARE_SECONDS,
                allow_internet_access=True,
                api_key=self.api_key,
                api_url=self.api_url,
                sandbox_url=self.sandbox_url or None,
            )
            try:
                async with asyncio.timeout(self.seconds):
                    if self.packages and (installed := await self._install(machine, language)).failed:
                        return installed
                    return await self._execute(machine, code, language)
            finally:
                await _end(machine)
        except (TimeoutError, TimeoutException):
            return outcome(f"The machine stopped, or the code did not finish in {self.seconds} s.", failed=True)
        except AuthenticationException:
            raise Fault("E2B refused the key; check E2B_API_KEY.") from None
        except (SandboxException, ServiceBusyException, httpx.HTTPError) as error:
            raise Fault(f"E2B failed ({str(error)[:300] or type(error).__name__}); try again later.") from None

    async def _install(self, machine: AsyncSandbox, language: Language) -> Result:
        command = ["pip" if language == "python" else "npm", "install", "--", *self.packages]
        return await self._execute(machine, _INSTALL.format(command=json.dumps(command)), "python")

    async def _execute(self, machine: AsyncSandbox, code: str, language: Language) -> Result:
        done = await machine.run_code(code, language=language, timeout=self.seconds)
        parts = ["".join(done.logs.stdout), "".join(done.logs.stderr), done.text or ""]
        if done.error:
            parts += [done.error.traceback or "", f"{done.error.name}: {done.error.value}"]
        return outcome(*(str(Output(part)) for part in parts), failed=bool(done.error))


async def _end(machine: AsyncSandbox) -> None:
    try:
        await machine.kill()
    except Exception as error:  # a result that was paid for must not be lost to this
        logger.warning("An E2B machine is left to end by itself: %s", type(error).__name__)
