"""Real interpreters in Linux namespaces: the system's programs, one writable folder, and nothing else."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.context import Result
from agent.programs import run_program
from memory.faults import Fault
from tools.sandbox import MEGABYTE, OUTPUT_BYTES, Language, Limits, outcome

WORK = "/work"
SCRATCH_BYTES = 256 * MEGABYTE
PROCESSES = 256
NODE_MEGABYTES = 768  # that Node reserves at its start, and the kernel counts though they are not used
_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = (
    *(f"{root}/{name}" for root in ("", "/usr", "/usr/local") for name in _PROGRAMS),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"),
)
# Code is always a module, so that it may import and await. Models mix in CommonJS, so it gets those names too.
_COMMONJS = (
    "data:text/javascript,import {createRequire} from 'node:module';"
    f"globalThis.require = createRequire('{WORK}/'); globalThis.__dirname = '{WORK}';"
    "globalThis.module = require.main = {exports: globalThis.exports = {}};"
)


def confine(
    command: Sequence[str | Path],
    folder: Path | None = None,
    *,
    readable: Sequence[Path] = (),
    variables: Mapping[str, str] | None = None,
) -> list[str]:
    """The command line that runs `command` under bubblewrap, for `run_program`.

    It starts in `folder`, which keeps its path and is all that it can change; with none, in an empty one that vanishes.
    `readable` adds paths to the system's programs and libraries. `variables` show in the process list: no secrets.
    """
    line: list[object] = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    line += ["--proc", "/proc", "--dev", "/dev", "--clearenv"]
    for scratch in ("/tmp", "/dev/shm", *([] if folder else [WORK])):
        line += ["--size", SCRATCH_BYTES, "--tmpfs", scratch]
    for path in (*_SYSTEM, *readable):
        line += ["--ro-bind-try", path, path]
    if folder:
        line += ["--bind", folder.absolute(), folder.absolute()]
    usual = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}
    for name, value in {**usual, **(variables or {})}.items():
        line += ["--setenv", name, value]
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", folder.absolute() if folder else WORK]
    return [str(part) for part in (*line, "--", *command)]


@dataclass(frozen=True, slots=True)
class Bubblewrap:
    limits: Limits
    environment: Mapping[str, str]  # finds the programs; the code sees none of it
    python: str = ""  # unset: the one that Famulus runs on, without Famulus's packages
    node: str = "node"

    async def run(self, code: str, language: Language = "python") -> Result:
        megabytes = self.limits.megabytes
        if language == "python":
            program = self._find(self.python or f"{sys.base_prefix}/bin/python3", "Python")
            arguments = ["-u", "main.py"]
        else:
            program, typed = self._find(self.node, "Node"), language == "typescript"
            arguments = ["--no-warnings", "--import", _COMMONJS, f"--max-old-space-size={megabytes}"]
            arguments += ["--experimental-strip-types", "main.mts"] if typed else ["main.mjs"]
            megabytes += NODE_MEGABYTES
        limited = ["prlimit", f"--data={megabytes * MEGABYTE}", f"--nproc={PROCESSES}", "--core=0"]
        command = ["sh", "-c", f'cat > {arguments[-1]} && exec "$@"', "sh", *limited, str(program), *arguments]
        finished = await run_program(
            confine(command, readable=[program, program.parent.parent / "lib"]),
            self.environment,
            seconds=self.limits.seconds,
            input=code.encode(errors="replace"),
            output_bytes=OUTPUT_BYTES,
        )
        if finished.errors.startswith("bwrap: "):
            cause = finished.errors.splitlines()[0]
            raise Fault(f"The sandbox cannot start ({cause}); it needs bubblewrap 0.7 and user namespaces.")
        if "bad option: --experimental-strip-types" in finished.errors:
            raise Fault("TypeScript needs Node 22.6 or newer; install it or set SANDBOX_NODE, or write JavaScript.")
        return outcome(str(finished), failed=finished.status != 0)

    def _find(self, program: str, title: str) -> Path:
        if not (found := shutil.which(program, path=self.environment.get("PATH"))):
            raise Fault(f"There is no program {program}; install {title}, or set SANDBOX_{title.upper()} to its path.")
        return Path(found).resolve()
