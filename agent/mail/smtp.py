"""Sends over SMTP, always encrypted, and tells a known outcome from an unknown one."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiosmtplib

from agent.channel import Rejected, RetryLater
from agent.mail import Account, Server
from memory.faults import Fault


def tls_context(account: Account) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=account.ca_file)
    except OSError:
        raise Fault(f"{account.ca_file} is not a readable PEM certificate; correct ca_file.") from None


def starts_encrypted(server: Server) -> bool:
    return server.security == "tls" if server.security else server.port in (465, 993)


@asynccontextmanager
async def session(account: Account) -> AsyncIterator[aiosmtplib.SMTP]:
    """Logged in. Nothing has been sent before it yields, so every failure until then is a known one."""
    server, encrypted = account.smtp, starts_encrypted(account.smtp)
    if not server.host:
        raise Rejected("No SMTP server is set; set the mailbox's SMTP host.")
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        username=account.username or account.address,
        password=account.password,
        local_hostname=account.address.partition("@")[2],
        use_tls=encrypted,
        start_tls=not encrypted,
        tls_context=await asyncio.to_thread(tls_context, account),
    )
    try:
        try:
            await client.connect()
        except aiosmtplib.SMTPAuthenticationError as error:
            raise _refusal(error, f"the login of {account.address}; check the password") from None
        except (aiosmtplib.SMTPException, OSError) as error:
            where = f"{server.host}:{server.port}"
            raise RetryLater(f"No encrypted SMTP session with {where} ({error}); check host and port.") from None
        yield client
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=5)
    finally:
        client.close()


async def send(account: Account, to: str, raw: bytes) -> None:
    async with session(account) as client:
        try:
            await client.sendmail(account.address, [to], raw, timeout=300)
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise _refusal(error.recipients[0], "the recipient") from None
        except (aiosmtplib.SMTPSenderRefused, aiosmtplib.SMTPDataError) as error:
            raise _refusal(error, "the mail") from None


def _refusal(error: aiosmtplib.SMTPResponseException, what: str) -> Fault:
    kind = Rejected if error.code >= 500 else RetryLater
    return kind(f"The SMTP server refused {what} ({error.code} {' '.join(error.message.split())[:200]}).")
