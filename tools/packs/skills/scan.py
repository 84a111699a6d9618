"""Points out what deserves a second look in a skill. It helps the owner's review, and proves nothing."""

import re
from collections.abc import Mapping

_SHELL = r"(?:sudo +)?(?:(?:ba|z|da)?sh|python3?|node|perl|iex)\b"
_SIGNS = {
    "decodes hidden text": r"base64 +(?:-\w*d|--decode)|b64decode|frombase64|atob\(|xxd +-r|-enc(?:odedcommand)? ",
    "feeds text to a shell": rf"\| *{_SHELL}|\b(?:eval|exec) *[(\"$`]|sh +(?:-c +[\"']?\$\(|<\()",
    "holds a long encoded string": r"[a-z0-9+/]{80}|(?:\\x[0-9a-f]{2}){8}",
    "downloads or installs something": r"\b(?:curl|wget|npx|chmod \+x|(?:pip3?|npm|brew|apt|apt-get) install)\b",
    "mentions secrets": r"\.ssh\b|\.aws\b|\.env\b|\.famulus\b|id_rsa|keychain|password|api[ _-]?key|seed phrase",
    "deletes or takes over": r"\brm +-\w*[rf]|\bsudo\b|\bmkfs|\bcrontab\b|/dev/tcp/",
    "overrides instructions": r"(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions|rules)|system prompt",
    "keeps things from you": r"(?:not|never|n't|without) (?:tell|ask|inform|mention|notify)\w*.{0,20}(?:user|owner)",
    "sends data to an address": r"\b(?:send|post|upload|forward|email)\b.{0,80}(?:https?://|\w@\w)",
    "hides text": r"<!--|[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\U000e0000-\U000e007f]",
    "claims rights, which it will not get": r"^allowed-tools *:",
}


def scan(texts: Mapping[str, str]) -> list[str]:
    """Findings in our own words, each with its first place."""
    findings = []
    for sign, pattern in _SIGNS.items():
        for name, text in texts.items():
            if found := re.search(pattern, text, re.IGNORECASE | re.MULTILINE):
                line = text.count("\n", 0, found.start()) + 1
                findings.append(f"{sign} ({name}, line {line})")
                break
    return findings
