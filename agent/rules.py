"""approvals.yaml: the owner's rule for a tool, above its risk and the autonomy level."""

from fnmatch import fnmatchcase

import yaml

from agent.home import Home
from agent.policy import Rule
from agent.yamlfile import line_of, parse_yaml
from memory.faults import Fault

FILE = "approvals.yaml"
CHOICES = "allow, require_approval or deny"
ALIASES = {  # Frakir's file allows by default, so one that is copied must not lose its denials
    "default": "*",
    "shell.run": "run_shell",
    "openclaw.agent_send": "ask_openclaw",
    "process.pkill": "stop_program",
    "memory.reset": "reset_memory",
}


class Rules:
    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self) -> dict[str, Rule]:
        """A broken file is a fault, so that no tool runs under rules that the owner did not mean."""
        text = self._home.read(FILE) or ""
        tree = parse_yaml(text, FILE)
        listed = tree.pop("tools", None) or {}
        if not isinstance(listed, dict):
            raise Fault(f"{FILE}, line {line_of(text, ('tools',))}: `tools` should hold lines like `run_shell: deny`.")
        rules = {}
        for name, entry in (tree | listed).items():
            try:
                rules[ALIASES.get(name, name)] = Rule(entry["mode"] if isinstance(entry, dict) else entry)
            except (ValueError, KeyError):
                line = line_of(text, ("tools", name) if name in listed else (name,))
                raise Fault(f"{FILE}, line {line}: the rule for {name} should be {CHOICES}.") from None
        return rules

    def of(self, tool: str) -> Rule | None:
        """A tool's own line wins; then the longest pattern that matches it."""
        rules = self.all()
        matching = (pattern for pattern in rules if fnmatchcase(tool.lower(), pattern.lower()))
        return rules.get(tool) or rules.get(max(matching, key=len, default=""))

    async def set(self, tool: str, rule: Rule | None) -> None:
        rules = {name: str(known) for name, known in (self.all() | {tool: rule}).items() if known}
        await self._home.write(FILE, f"# Each tool, or pattern with *, is {CHOICES}.\n" + yaml.dump({"tools": rules}))
