"""Decides whose a mail is, which words are theirs, and whether it is answered."""

import asyncio
import re
import time
from dataclasses import replace

from agent.assistant import Assistant
from agent.channel import Attachment, Incoming
from agent.command import parse_command
from agent.ledger import Account
from agent.mail import Mail, Mailbox, Unproven, digest
from agent.mail.automatic import is_automatic
from agent.mail.quoting import repeats, split_quote
from agent.policy import Who
from agent.threads import Thread
from channels.email.allowance import Allowance
from channels.email.conversations import adopt_opening, conversation, recent
from channels.email.reading import read_files
from channels.email.settings import Settings
from channels.transcription import FORMATS
from memory.events import Kind
from memory.log import find

WARNINGS = 3  # of one kind a day, since anyone can cause one
PROOF_SECONDS = 900  # how long a mail in the owner's name waits for DNS, and those behind it with it
_SIGNATURE = re.compile(  # a marked one, or the last line that a phone adds
    r"^-- ?$|^(?:Sent (?:from|with) |Get Outlook |Von meinem |Envoyé de |Enviado d|Inviato da |发自我的).{1,60}\Z",
    re.MULTILINE,
)


class Intake:
    def __init__(self, assistant: Assistant, settings: Settings, allowance: Allowance) -> None:
        self._assistant, self._settings, self._allowance = assistant, settings, allowance
        self._unproven_since: dict[str, float] = {}

    async def take(self, mailbox: Mailbox, mail_id: str) -> None:
        """Returns once the mail is stored. Taking it again changes nothing."""
        assistant, owner = self._assistant, self._assistant.settings.owner.email
        mail, inbox = await mailbox.read(mail_id), await mailbox.address()
        # In the owner's own mailbox the mail is meant for the owner, so none of it is for the assistant to answer.
        personal = bool(mail.sender) and inbox not in (mail.sender, owner) and not is_automatic(mail)
        in_owners_name = personal and mail.sender == owner
        doubt = (_misdirected(mail, inbox) or await self._doubt(mailbox, mail)) if in_owners_name else ""
        who = Who.OWNER if in_owners_name and not doubt else Who.STRANGER
        # The sender picks the Message-ID, so it can only ever stand for a mail of that same identity.
        key = f"email:{digest(inbox, who, mail.sender, mail.message_id or mail.id)}"
        if await assistant.database.read(lambda connection: find(connection, key)):
            return
        thread = conversation(who, mail.sender, mail.thread)
        if doubt:
            reason = f"A mail in your name ({owner}) was treated as a stranger's, because {doubt}."
            advice = (
                "If you sent it, the email page of the manual says how to prove it; if not, someone is posing as you."
            )
            await self.warn("doubt", key, f"{reason} {advice}")
        await adopt_opening(assistant, thread)
        if personal and await self._may_answer(thread, key):
            await assistant.inbox.receive(await self._message(mail, thread, key))
        else:
            names = "".join(f"\n[Attached: {file.name}]" for file in mail.files[:50])
            text = f"Subject: {mail.subject}\n\n{mail.text}{names}"
            kept = Incoming(thread, text, key, _speaker(mail, thread, owner), untrusted=True, answer=False)
            await assistant.inbox.receive(kept)

    async def warn(self, kind: str, key: str, text: str, limit: int = WARNINGS) -> None:
        """Words of our own, with nothing of the mail's in them."""
        if await self._allowance.take(key, {f"warnings:{kind}": limit}):
            outbox, subject = self._assistant.outbox, "About a mail that I received"
            await outbox.post(
                await outbox.owner_thread(), text, key=f"{key}:{kind}", kind=Kind.RECEIPT, subject=subject
            )

    async def _doubt(self, mailbox: Mailbox, mail: Mail) -> str:
        """A stranger's mail stays one for good, so a check that could not be made fails the take for a while."""
        since = self._unproven_since.pop(mail.id, time.monotonic())
        try:
            return await mailbox.doubt(mail)
        except Unproven:
            if time.monotonic() - since >= PROOF_SECONDS:
                return "its DKIM key could not be looked up in DNS"
            self._unproven_since[mail.id] = since
            raise

    async def _may_answer(self, thread: Thread, key: str) -> bool:
        policy, cap = self._settings.external_policy, self._settings.replies_per_thread
        if thread.who is Who.STRANGER:
            limits = {thread.id: cap, thread.address: policy.replies_per_sender, "strangers": policy.replies_in_all}
            return policy.respond_to_unknown and await self._allowance.take(key, limits)
        if not (allowed := await self._allowance.take(key, {thread.id: cap})):
            text = (
                f"I have answered {cap} mails in one thread today, and now only keep them. Write a new mail to go on."
            )
            await self.warn(f"cap:{thread.id}", key, text, limit=1)
        return allowed

    async def _message(self, mail: Mail, thread: Thread, key: str) -> Incoming:
        assistant = self._assistant
        own, quote = await asyncio.to_thread(split_quote, mail.text, mail.subject)
        attachments: list[Attachment] = []
        on_top = bool(own) and mail.text.startswith(own)  # words between the lines of a quote need it
        if quote and not (on_top and await self._is_known(thread, quote)):
            attachments.append(Attachment("quoted mail", f"Subject: {mail.subject}\n\n{quote}"))
        # In a reply or a forward, someone else may have written the subject.
        subject = "" if quote or mail.references or re.match(r"\w{1,4} ?[:：]", mail.subject) else mail.subject
        account = Account.of(thread)
        files, faults = await read_files(assistant, mail if thread.private else _without_recordings(mail), account)
        attachments += [*files, *(Attachment("a file that could not be read", fault) for fault in faults)]
        typed = _SIGNATURE.split(own)[0].strip() or subject
        text = self._command(typed) if thread.who is Who.OWNER else ""
        text = text or (f"Subject: {subject}\n\n{own}".strip() if subject else own or "(No words of the sender's own.)")
        origin = {"reply": mail.answering(), "faults": faults}
        speaker = _speaker(mail, thread, assistant.settings.owner.email)
        untrusted = thread.who is not Who.OWNER
        return Incoming(thread, text, key, speaker, attachments=attachments, untrusted=untrusted, origin=origin)

    def _command(self, text: str) -> str:
        """A command that decides something ends with its line, whatever a phone adds below."""
        if not (typed := parse_command(text)):
            return ""
        command = self._assistant.registry.commands.get(typed[0])
        return text.splitlines()[0] if command and command.urgent else text

    async def _is_known(self, thread: Thread, quote: str) -> bool:
        """Most replies quote only the conversation itself. Keeping that would taint every one of them for nothing."""
        history = await recent(self._assistant, thread.id, Kind.MESSAGE, Kind.REPLY, Kind.COMMAND, Kind.RECEIPT)
        return await asyncio.to_thread(repeats, quote, [event.text for event in history])


def _without_recordings(mail: Mail) -> Mail:
    """Whisper on this machine takes minutes, which no budget counts and all other mail would wait for."""
    heard = [f for f in mail.files if "audio" in f.media_type.lower() or f.name.lower().endswith(tuple(FORMATS))]
    left_out = [*mail.left_out, *(["I do not listen to recordings."] if heard else [])]
    return replace(mail, files=[file for file in mail.files if file not in heard], left_out=left_out)


def _misdirected(mail: Mail, inbox: str) -> str:
    """Anyone who has had a mail from the owner could send it on to us, with its proof intact."""
    ours = any(re.sub(r"\+[^@]*", "", address) == inbox or address == inbox for address in mail.recipients)
    return "" if ours else f"neither its To nor its Cc names {inbox}, so it may be an old mail that was sent on"


def _speaker(mail: Mail, thread: Thread, owner: str) -> str | None:
    """Never the display name, which could be the owner's."""
    if thread.who is Who.OWNER:
        return None
    return mail.sender if mail.sender not in ("", owner) else "an unproven sender"
