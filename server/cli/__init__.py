"""The command line. Each command's module is imported only when it runs, so that `--help` is instant."""

import argparse
import gc
import importlib
import io
import os
import re
import sys
from difflib import get_close_matches
from typing import Any, NoReturn

from memory.faults import Fault

IMPORT_KINDS = ("chat", "chatgpt", "claude", "obsidian", "openclaw", "memories", "auto")
SECTIONS = ("model", "owner", "personality", "telegram", "email", "sms", "apps", "imports", "automations")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"argument COMMAND: invalid choice: (.*) \(choose from (.*)\)", message):
            near = get_close_matches(unknown[1].strip("'").lower(), re.findall(r"\w+", unknown[2]), 1, 0.7)
            message = f"there is no command {unknown[1]}" + (f" (did you mean `{near[0]}`?)" if near else "")
        self.exit(2, f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.\n")


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print("famulus", importlib.import_module("importlib.metadata").version("famulus"))
        parser.exit()


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    root = Parser(prog="famulus", description="A self-hosted personal assistant. With no command, it runs `all`.")
    root.add_argument("-V", "--version", action=Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    def add(name: str, module: str, summary: str, *arguments: tuple[str, dict[str, Any]]) -> None:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(module=module)
        for flag, options in arguments:
            command.add_argument(flag, **options)

    def switch(flag: str, help: str) -> tuple[str, dict[str, Any]]:
        return flag, {"action": "store_true", "help": help}

    port = ("port", {"nargs": "?", "type": _port, "help": "5000 unless FAMULUS_PORT is set"})
    host = ("--host", {"help": "127.0.0.1 unless FAMULUS_HOST is set"})
    no_channels = switch("--no-channels", "leave Telegram, email and SMS off")
    thread = ("--thread", {"default": "main", "help": "the conversation (main)"})
    dry_run = switch("--dry-run", "show what would happen, and change nothing")

    add("all", "serve", "terminal chat, HTTP and every configured channel", port, host, no_channels, thread)
    add("serve", "serve", "HTTP and every configured channel, with no terminal", port, host, no_channels)
    add("cli", "chat", "terminal chat only", thread)
    add("channels", "serve", "terminal chat and channels, without HTTP", thread)
    add(
        "ask",
        "ask",
        "say one thing and print the answer",
        ("text", {"nargs": "+", "help": "the message, or - to read it from standard input"}),
        switch("--context", "print what the model would be sent instead"),
        thread,
    )
    add(
        "init",
        "init",
        "set up, whole or one section",
        ("section", {"nargs": "?", "choices": SECTIONS, "type": str.lower}),
    )
    add("login", "login", "sign in with a ChatGPT subscription")
    add("doctor", "doctor", "check the set-up, and say how to fix it", switch("--all", "say how to turn on the rest"))
    add(
        "config",
        "config",
        "print the settings, with secrets masked, or change one",
        ("what", {"nargs": "?", "default": "", "help": "all, a word to look for, or NAME=VALUE"}),
    )
    add("token", "token", "print the API token", switch("--rotate", "replace it first"))
    add("console", "console", "print a link that signs you in to the web console")
    add(
        "logs",
        "logs",
        "print the log, and follow it in a terminal",
        switch("--errors", "warnings and errors only"),
        switch("--follow", "follow it in a pipe too"),
    )
    add(
        "import",
        "importing",
        "fill memory from exports, notes and chats",
        ("kind", {"choices": IMPORT_KINDS, "type": str.lower}),
        ("path", {"nargs": "?", "help": "a file or folder; without it, the configured one"}),
        ("--limit", {"type": int, "help": "take at most this many new items"}),
        dry_run,
        switch("--json", "print the counts as JSON"),
        switch("--summarise", "summarise very long files first"),
    )
    add("palace", "palace", "build the palace notes and sync them into core memory", dry_run, ("--output", {}))
    add("newsletter", "newsletter", "run one newsletter cycle", dry_run)
    add("backup", "backup", "write one archive of the home, live", ("file", {}))
    add("restore", "backup", "fill an empty home or database from an archive", ("file", {}))
    add("export", "export", "write everything as JSON Lines and Markdown", ("folder", {}))
    add("service", "service", "install a systemd user unit", ("action", {"choices": ["install"]}))
    add("mcp", "mcp", "serve memory to other assistants, over MCP on stdio")
    add("tools", "schemas", "print the tools' schemas", ("form", {"choices": ["openai", "mcp", "markdown"]}))
    return root


def parse(words: list[str]) -> argparse.Namespace:
    if not words or re.fullmatch(r"\d+|--(?!help$|version$).+", words[0]):
        words = ["all", *words]
    return _parser().parse_args(words)


def main() -> None:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a character that the locale lacks is no reason to fail
    arguments = parse(sys.argv[1:])
    gc.disable()  # collecting during imports frees nothing, and takes a fifth of the start
    module = importlib.import_module(f"server.cli.{arguments.module}")
    gc.freeze()
    gc.enable()
    try:
        module.run(arguments)
    except Fault as fault:
        sys.exit(str(fault))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
