"""Writes a systemd user unit that runs this Famulus on this home."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from agent.home import read_text, write_atomically
from memory.faults import Fault
from server import variables
from server.config import Config

MARK = "# Written by `famulus service install`. Put changes in `systemctl --user edit famulus`."
# With KillMode=mixed only the server gets SIGTERM, so the programs that its turns run have time to end.
UNIT = """{mark}
[Unit]
Description=Famulus, a personal assistant
StartLimitIntervalSec=0

[Service]
ExecStart={command} serve
{environment}
Restart=on-failure
RestartSec=10
KillMode=mixed
TimeoutStopSec=30
UMask=0077

[Install]
WantedBy=default.target
"""
NEXT = """Start it, now and at each boot:
  systemctl --user daemon-reload
  systemctl --user enable --now famulus
  loginctl enable-linger"""


def run(arguments: Namespace) -> None:
    if sys.platform != "linux":
        raise Fault("This writes a systemd unit, which needs Linux; have your service manager run `famulus serve`.")
    config = Config(os.environ)
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user/famulus.service")
    if path.exists() and not read_text(path).startswith(MARK):
        raise Fault(f"{path} was not written by this command; move it away first.")
    passed = {"FAMULUS_HOME": str(config.home), "PATH": os.environ.get("PATH", os.defpath)}
    if named := os.environ.get("FAMULUS_ENV_FILE"):
        passed["FAMULUS_ENV_FILE"] = str(Path(named).absolute())
    command = " ".join(map(_quoted, (sys.executable, str(Path(sys.argv[0]).absolute()).replace("$", "$$"))))
    environment = "\n".join(f"Environment={_quoted(f'{name}={value}')}" for name, value in passed.items())
    write_atomically(path, UNIT.format(mark=MARK, command=command, environment=environment))
    print(f"Wrote {path}. {NEXT}")
    if unseen := _only_in_this_shell(config):
        print(f"The service will not see this shell's variables; put these in {config.home / '.env'}: {unseen}.")


def _only_in_this_shell(config: Config) -> str:
    ours = {name for setting in config.settings.values() for name in setting.names}
    stored = variables.gather({"FAMULUS_ENV_FILE": config.environment.get("FAMULUS_ENV_FILE", "")}, config.home)
    return ", ".join(sorted((ours & config.variables.keys()) - stored.keys()))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%") + '"'
