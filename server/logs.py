"""Logging: JSON lines in the home, plain lines on the screen, and no secret in either."""

import json
import logging
import sys
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from memory.secrets import Secrets

FILE = "famulus.log"
OURS = ("server", "channels", "tools", "agent", "memory")


class Plain(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._mask = secrets.mask

    def format(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        return self._mask(level + super().format(record))


class Structured(Plain):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._mask(record.getMessage()),
        }
        if record.exc_info:
            line["traceback"] = self._mask(self.formatException(record.exc_info))
        return json.dumps(line, ensure_ascii=False)


def start_logging(home: Path, level: str, secrets: Secrets, *, screen: bool) -> None:
    """Libraries log only their warnings: below that they print whole requests."""
    handlers: list[logging.Handler] = [
        RotatingFileHandler(
            home / FILE, maxBytes=5_000_000, backupCount=2, encoding="utf-8", errors="replace", delay=True
        )
    ]
    handlers[0].setFormatter(Structured(secrets))
    if screen:
        handlers.append(logging.StreamHandler(sys.stderr))
        handlers[1].setFormatter(Plain(secrets))
    logging.raiseExceptions = False  # a full disk must not turn each line into a traceback
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in OURS:
        logging.getLogger(name).setLevel(level.upper())
