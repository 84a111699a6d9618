"""Proves a mail's sender by DKIM. Headers that merely report a check are ignored, since anyone can write one."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

import dkim  # type: ignore[import-untyped]
import dns.exception
import dns.resolver

from agent.mail import Unproven

Lookup = Callable[[str], bytes | None]  # a name's TXT record
SIGNATURES = 5  # each may cost a look-up
_COVERED = (b"from", b"to", b"cc", b"subject", b"message-id")  # under a new id, a mail could be replayed
_SINGLE = (*_COVERED, b"content-type", b"content-transfer-encoding")
_DNS_IS_DOWN = (dns.exception.Timeout, dns.resolver.NoNameservers, dns.resolver.NoResolverConfiguration)


def doubt(raw: bytes, sender: str, lookup: Lookup) -> str:
    """Why the mail may not be from `sender`; empty if its domain, or one above it, signed all that matters."""
    domain = sender.partition("@")[2]
    try:
        message = dkim.DKIM(raw)
    except (dkim.DKIMException, IndexError):
        return "its headers are malformed"
    present = Counter(name.lower() for name, _ in message.headers)
    if doubled := [name.decode() for name in _SINGLE if present[name] > 1]:
        return f"it has two {doubled[0]} headers"
    reason, unanswered = f"it has no DKIM signature of {domain}", False
    for index in range(min(present[b"dkim-signature"], SIGNATURES)):
        try:
            tags, signed, _ = message.verify_headerprep(index)
            if not f".{domain}".endswith(f".{tags[b'd'].decode().lower()}"):
                continue
            if b"l" in tags or tags[b"a"] == b"rsa-sha1" or any(present[n] and n not in signed for n in _COVERED):
                reason = "its DKIM signature is weak, or leaves out a part of the mail"
            elif message.verify(index, dnsfunc=lambda name, timeout: lookup(name.decode())):
                return ""
            else:
                reason = "its DKIM signature does not verify"
        except _DNS_IS_DOWN:
            unanswered = True
        except (dns.exception.DNSException, dkim.DKIMException, ValueError, IndexError):
            reason = "its DKIM signature does not verify"
    if unanswered:
        raise Unproven("DNS did not answer for a mail's DKIM key; check the network and EMAIL_DNS_SERVER.")
    return reason


def resolver(server: str) -> Lookup:
    """Asks `server`, which is ADDRESS or ADDRESS:PORT, or this machine's resolver if that is empty."""
    return partial(_text_record, server)


def _text_record(server: str, name: str) -> bytes | None:
    asked = dns.resolver.Resolver(configure=not server)
    if server:
        where = urlsplit(f"//{server}")
        asked.port, asked.nameservers = where.port or 53, [where.hostname or ""]
    try:
        return b"".join(asked.resolve(name, "TXT", lifetime=15)[0].strings)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return None
