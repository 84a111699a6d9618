"""Famulus in a real terminal."""

import sys

import pexpect

from tests.kit.app import ROOT

CTRL_C, CTRL_D = "\x03", "\x04"


def spawn(famulus, *arguments):
    environment = famulus.variables | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "FAMULUS_PORT": "0"}
    options = {"env": environment, "cwd": famulus.folder, "encoding": "utf-8", "timeout": 60, "dimensions": (50, 160)}
    return pexpect.spawn(sys.executable, [str(ROOT / "main.py"), *arguments], **options)
