"""Both kinds of mailbox as their correspondents see them, so that one test serves both."""

import base64
from dataclasses import dataclass
from email import policy
from email.message import EmailMessage
from email.utils import make_msgid

from memory.events import File
from tests.kit.agentmail import INBOX
from tests.kit.mailserver import signed
from tests.kit.standin import eventually

OWNER, OTHER = "owner@home.example", "someone@elsewhere.example"


@dataclass
class Letter:
    id: str
    thread: str
    to: list = None
    text: str = ""
    html: str = ""
    answers: str = None
    subject: str = None
    files: list = None
    automatic: str = None
    raw: bytes = b""


class MailLine:
    name, other, answers_strangers = "email", OTHER, True

    def __init__(self, app, service, **variables):
        self.app, self.service = app, service
        self.variables = {**service.variables, "OWNER_EMAIL": OWNER, **variables}

    async def start(self, **variables):
        await self.app.start(**self.variables | variables)
        await self.listening()

    async def listening(self):
        await eventually(lambda: self.app.assistant.state.under("email:place:"), 90)  # the SDK may have to load

    def to(self, address=None):
        return [letter for letter in self.letters() if (address or OWNER) in letter.to]

    def received(self, address=None):
        return [letter.text for letter in self.to(address)]

    async def answer(self, letter):
        """The first reply to a mail."""
        return (await eventually(lambda: [sent for sent in self.letters() if sent.answers == letter.id]))[0]

    async def drained(self):
        """Returns once everything written so far has been dealt with."""
        await self.answer(await self.write("/pending"))
        await self.app.assistant.settle()


class HostedLine(MailLine):
    address = INBOX

    async def write(self, text, sender=None, *, proven=True, after=None, headers=None, to=INBOX, html=None, **more):
        headers = headers or {}
        more |= {"thread_id": after.thread, "in_reply_to": after.id} if after else {}
        more |= {"reply_to": [headers["Reply-To"]], "cc": [headers["Cc"]]} if "Cc" in headers else {}
        dmarc = "pass" if proven else "fail"
        mail = self.service.deliver(sender or OWNER, text, dmarc=dmarc, headers=headers, to=[to], html=html, **more)
        return Letter(mail["message_id"], mail["thread_id"])

    async def redeliver(self, letter):
        self.service.mails[letter.id]["labels"] = ["received", "unread"]

    def refuse(self, refusing):
        self.service.refusing = refusing

    def letters(self):
        return [
            Letter(
                *(mail[name] for name in ("message_id", "thread_id")),
                mail["to"] + (mail.get("cc") or []),
                *(mail.get(name) for name in ("text", "html", "in_reply_to", "subject")),
                [
                    File(part["filename"], part["content_type"], base64.b64decode(part["content"]))
                    for part in mail.get("attachments", ())
                ],
                mail["headers"].get("Auto-Submitted"),
            )
            for mail in self.service.sent
        ]


class ImapLine(MailLine):
    FOLDER = "Assistant"

    def __init__(self, app, service):
        super().__init__(app, service, IMAP_FOLDER=self.FOLDER)
        self.address = service.address
        service.imap.create_folder(self.FOLDER)

    async def write(self, text, sender=None, *, proven=True, after=None, headers=None, to=None, **more):
        mail, name = EmailMessage(policy.SMTP.clone(max_line_length=998)), make_msgid(domain="sender.example")
        fields = {"From": sender or OWNER, "To": to or self.address, "Subject": more.get("subject", "")}
        fields |= {"Message-ID": name, **({"In-Reply-To": after.id} if after else {})}
        for field, value in (fields | (headers or {})).items():
            mail[field] = value
        mail.set_content(text) if text is not None else mail.set_content(more["html"], subtype="html")
        for file in more.get("files", ()):
            mail.add_attachment(file.content, *file.media_type.split("/"), filename=file.name)
        domain = mail["From"].addresses[0].domain if proven else "forger.example"
        letter = Letter(name, name, raw=signed(mail.as_bytes(), domain))
        await self.redeliver(letter)
        return letter

    async def redeliver(self, letter):
        self.service.deliver(letter.raw, self.FOLDER)

    def refuse(self, refusing):
        """One Dovecot serves every test, so the folder goes away in place of the password."""
        self.service.imap.rename_folder(*[self.FOLDER, "Away"][:: 1 if refusing else -1])

    def letters(self):
        return [
            Letter(
                mail["Message-ID"].strip(),
                "",
                mail.envelope,
                mail.get_body("plain").get_content().replace("\r\n", "\n").removesuffix("\n"),
                mail.get_body("html").get_content(),
                mail["In-Reply-To"],
                mail["Subject"],
                [
                    File(part.get_filename(), part.get_content_type(), part.get_payload(decode=True))
                    for part in mail.iter_attachments()
                ],
                mail["Auto-Submitted"],
            )
            for mail in self.service.sent
        ]
