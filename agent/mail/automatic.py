"""Tells mail that a program sent from mail that a person wrote, after RFC 3834 and common practice."""

import re

from agent.mail import Mail

_ROBOT = re.compile(r"(?:mailer-daemon|postmaster|bounces?)[@+-]|(?:[^@]*[._+-])?(?:no|do[._-]?not)[._-]?reply\b")
_AWAY = re.compile(
    r"(?:automatic reply|auto[ -]?reply|out of (?:the )?office(?: auto[ -]?reply)?|undeliverable|automatische antwort"
    r"|réponse automatique|respuesta automática|resposta automática|risposta automatica|automatisch antwoord) ?:",
    re.IGNORECASE,
)
_MARKS = ("list-id", "list-unsubscribe", "x-autoreply", "x-autorespond", "x-failed-recipients")


def is_automatic(mail: Mail) -> bool:
    def header(name: str) -> str:
        return mail.headers.get(name, "").partition(";")[0].strip().lower()

    return bool(
        header("auto-submitted") not in ("", "no")
        or header("precedence") in ("bulk", "list", "junk", "auto_reply")
        or header("return-path") == "<>"
        or header("content-type") == "multipart/report"
        or any(name in mail.headers for name in _MARKS)
        or _ROBOT.match(mail.sender)
        or _AWAY.match(mail.subject)
    )
