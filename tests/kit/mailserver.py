"""A real mail host on loopback: Dovecot for IMAP, aiosmtpd for SMTP, and a name server that holds one DKIM key.

Import the fixtures `dovecot` and `mailhost` into a test module. Each test gets a mailbox of its own.
"""

import asyncio
import base64
import getpass
import grp
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import uuid
from email import message_from_bytes, policy
from functools import cache
from pathlib import Path

import dkim
import dns.message
import dns.rcode
import dns.rrset
import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from imapclient import IMAPClient

from agent.mail import Account

PASSWORD = "mailbox-password-0123"
CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
default_login_user = {login}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%n
passdb {{
  driver = static
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
namespace inbox {{
  inbox = yes
  mailbox Entwurf {{
    auto = create
    special_use = \\Drafts
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, program, folder):
        self.folder, authority = folder, trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        authority.cert_pem.write_to_path(folder / "ca.pem")
        self.server_tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(self.server_tls)
        self.client_tls = ssl.create_default_context(cafile=folder / "ca.pem")
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.plain_port = one.getsockname()[1], other.getsockname()[1]
        user, login = ("dovecot", "dovenull") if os.getuid() == 0 else (getpass.getuser(),) * 2  # it refuses root
        group = grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        shutil.chown(folder / "mail", user)
        names = {"user": user, "login": login, "group": group, "password": PASSWORD}
        (folder / "conf").write_text(CONFIG.format(**vars(self), **names))
        self.process = subprocess.Popen([program, "-F", "-c", folder / "conf"], start_new_session=True)

    def wait(self):
        for _ in range(2000):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return self
            assert self.process.poll() is None, "Dovecot did not start"
            time.sleep(0.01)
        pytest.fail("Dovecot did not listen")


@pytest.fixture(scope="session")
def dovecot():
    if not (program := shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("Dovecot is not installed (Debian: dovecot-imapd)")
    if not subprocess.check_output([program, "--version"]).startswith(b"2.3"):
        pytest.skip("the scratch configuration is for Dovecot 2.3")
    with tempfile.TemporaryDirectory(prefix="dovecot") as folder:  # pytest's own is closed to other users
        server = Dovecot(program, Path(folder))
        try:
            yield server.wait()
        finally:
            os.killpg(server.process.pid, signal.SIGKILL)  # its own group; an orderly stop takes seconds
            server.process.wait()


@cache
def dkim_key():
    """The private key, and its TXT record."""
    key, encoding = rsa.generate_private_key(65537, 1024), serialization.Encoding
    private = key.private_bytes(encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private, b"v=DKIM1; k=rsa; p=" + base64.b64encode(public)


def signed(raw, domain, selector="test", **options):
    return dkim.sign(raw, selector.encode(), domain.encode(), dkim_key()[0], **options) + raw


class NameServer(asyncio.DatagramProtocol):
    """Every domain has the one key, under the selector `test`."""

    failing = False

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, address):
        answer = dns.message.make_response(dns.message.from_wire(data))
        if str(name := answer.question[0].name).startswith("test._domainkey.") and not self.failing:
            record = dkim_key()[1].decode()
            answer.answer.append(dns.rrset.from_text(name, 60, "IN", "TXT", f'"{record[:100]}" "{record[100:]}"'))
        else:
            answer.set_rcode(dns.rcode.SERVFAIL if self.failing else dns.rcode.NXDOMAIN)
        self.transport.sendto(answer.to_wire(), address)


class MailHost:
    """`sent` holds each mail that SMTP took, with its envelope's recipients as `.envelope`."""

    def __init__(self, dovecot):
        self.dovecot, self.address = dovecot, f"box{uuid.uuid4().hex[:8]}@mailhost.example"
        self.sent = []
        self.faults = []  # an SMTP answer in place of taking one mail, or "hang up" after taking it

    async def __aenter__(self):
        loop = asyncio.get_running_loop()
        secure = {"tls_context": self.dovecot.server_tls, "require_starttls": True, "auth_required": True}
        self._smtp = await loop.create_server(
            lambda: SMTP(self, hostname="mailhost.example", authenticator=self._login, **secure), "127.0.0.1", 0
        )
        self._dns, self.name_server = await loop.create_datagram_endpoint(NameServer, ("127.0.0.1", 0))
        self.imap = IMAPClient("127.0.0.1", self.dovecot.port, ssl_context=self.dovecot.client_tls)
        self.imap.login(self.address, PASSWORD)
        self.variables = {
            "EMAIL_ADDRESS": self.address,
            "EMAIL_PASSWORD": PASSWORD,
            "IMAP_HOST": "127.0.0.1",
            "IMAP_PORT": str(self.dovecot.port),
            "IMAP_SECURITY": "tls",
            "SMTP_PORT": str(self._smtp.sockets[0].getsockname()[1]),
            "EMAIL_CA_FILE": str(self.dovecot.folder / "ca.pem"),
            "EMAIL_DNS_SERVER": f"127.0.0.1:{self._dns.get_extra_info('sockname')[1]}",
            "EMAIL_POLL_INTERVAL": "0.05",
        }
        return self

    async def __aexit__(self, *_):
        self.imap.logout()
        self._smtp.close()
        self._dns.close()

    def account(self, **changes):
        named = self.variables
        fields = {
            "imap": {"host": "127.0.0.1", "port": self.dovecot.plain_port, "security": ""},
            "smtp": {"host": "127.0.0.1", "port": named["SMTP_PORT"], "security": ""},
            "ca_file": named["EMAIL_CA_FILE"],
            "dns_server": named["EMAIL_DNS_SERVER"],
        }
        login = {"address": self.address, "username": "", "password": PASSWORD, "folder": "INBOX"}
        return Account(**login | fields | changes)

    def deliver(self, raw, folder="INBOX", **options):
        self.imap.append(folder, raw, **options)

    def _login(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == PASSWORD.encode(), handled=False)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if (fault := self.faults.pop(0) if self.faults else None) not in (None, "hang up"):
            return fault
        self.sent.append(mail := message_from_bytes(envelope.content, policy=policy.default))
        mail.envelope = envelope.rcpt_tos
        if fault:
            server.transport.abort()
        return "250 OK"


@pytest.fixture
async def mailhost(dovecot):
    async with MailHost(dovecot) as host:
        yield host
