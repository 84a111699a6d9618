"""The listener and the sender, over either kind of mailbox."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence

from agent import webhooks
from agent.assistant import Assistant
from agent.channel import Outgoing, Piece, Rejected, RetryLater
from agent.mail import Draft, Mailbox, Unproven, Unreadable, digest, one_line, sole_address
from agent.policy import Who
from agent.threads import Thread
from channels.email.allowance import Allowance
from channels.email.conversations import NAME, conversation, note_opening, reply_fields
from channels.email.intake import Intake
from channels.email.settings import Settings
from memory.discovery import load
from memory.events import OWNER
from memory.faults import Fault, StorageFault

ATTEMPTS = 8  # at one mail, with the supervisor's back-off between, before those behind it get their turn
HOSTED_BYTES, SMTP_BYTES = 4_200_000, 18_000_000  # what fits 6 MB and 25 MB once it is in base64
APOLOGY = "I cannot answer just now. Your mail has been kept."


class EmailChannel:
    name = NAME
    proves_owner = True

    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant, self._settings = assistant, settings
        self._hosted = bool(settings.agentmail.api_key)
        self.idempotent_seconds: float = 23 * 3600 if self._hosted else 0
        self.allowance = Allowance(assistant.state)
        self._intake = Intake(assistant, settings, self.allowance)
        self._mailbox: Mailbox | None = None
        self._opening = asyncio.Lock()
        self._address = ""
        self._failures: Counter[str] = Counter()

    async def mailbox(self) -> Mailbox:
        account = self._settings.account
        async with self._opening:
            if not self._mailbox and self._hosted:
                wrapper = await load("channels.email.hosted")
                self._mailbox = await asyncio.to_thread(wrapper.AgentMailbox, self._assistant, self._settings.agentmail)
            elif not self._mailbox:
                if sole_address(account.address) != account.address.lower() or not account.address:
                    raise Fault("EMAIL_ADDRESS should be the mailbox's address, such as name@example.com.")
                self._mailbox = (await load("agent.mail.imap")).ImapMailbox(account)
        assert self._mailbox
        return self._mailbox

    async def listen(self) -> None:
        state, mailbox = self._assistant.state, await self.mailbox()
        self._address = await mailbox.address()
        key = f"email:place:{digest(self._address, 'hosted' if self._hosted else self._settings.account.folder)}"
        if (place := await state.get(key)) is None:  # only the first set-up skips history
            await state.set(key, place := await mailbox.place())
        while True:
            async for mail_id, after in mailbox.arrivals(place):
                await self._take(mailbox, mail_id)
                if after != place:
                    await state.set(key, place := after)
            await asyncio.sleep(self._settings.poll_interval)

    async def _take(self, mailbox: Mailbox, mail_id: str) -> None:
        try:
            await self._intake.take(mailbox, mail_id)
        except (StorageFault, Unproven):
            raise
        except Exception as error:
            self._failures[mail_id] += 1
            if not isinstance(error, Unreadable) and self._failures[mail_id] < ATTEMPTS:
                raise
            text = f"I could not read a mail that came to {self._address}, and have gone on. Look for it there."
            await self._intake.warn("unreadable", f"email:{digest(mail_id)}", text)
        del self._failures[mail_id]

    async def webhook(self, headers: Mapping[str, str], body: bytes) -> None:
        """The call only names a mail. It is fetched afresh, since the call may lack its body and its DMARC result."""
        webhooks.check_signature(headers, body, self._settings.agentmail.webhook_secret)
        call, mailbox = webhooks.payload(body), await self.mailbox()
        if call.get("event_type") not in ("message.received", "message.received.unauthenticated"):
            return
        if not isinstance(mail := call.get("message"), dict) or not isinstance(mail.get("message_id"), str):
            raise Fault("The webhook's body names no message.")
        if str(mail.get("inbox_id")).lower() == await mailbox.address():
            await self._intake.take(mailbox, mail["message_id"])

    async def conversation(self, to: str) -> Thread | None:
        owner = self._assistant.settings.owner.email
        if to == "owner":
            return conversation(Who.OWNER, owner) if owner else None
        if not (address := sole_address(to)) or to.count("@") != 1:
            raise Fault(f"{to!r} is not an email address; give one, such as name@example.com.")
        return conversation(Who.OWNER if address == owner else Who.STRANGER, address)

    async def split(self, message: Outgoing) -> Sequence[Piece]:
        """One mail, or more if its files do not fit into one."""
        event, thread = message.event, await self._assistant.threads.get(message.event.thread)
        if thread and not thread.private and (event.data.get("failed") or event.data.get("stopped")):
            text = APOLOGY  # the cause names the owner's models and budget
        else:
            text = "\n\n".join([event.text, *event.data.get("origin", {}).get("faults", ())])
        room = HOSTED_BYTES if self._hosted else SMTP_BYTES
        batches: list[list[int]] = [[]]
        used = 3 * len(text.encode())  # it goes as text and as HTML
        for index, file in enumerate(message.files):
            if (size := len(file.content)) > room:
                text += f"\n\n{file.name} is not attached: a mail can carry at most {room / 1e6:g} MB."
                continue
            if used + size > room:
                batches.append([])
                used = 0
            batches[-1].append(index)
            used += size
        subject = one_line(event.data.get("subject") or event.text.strip("#*_ \n").partition("\n")[0][:70])
        fields = await reply_fields(self._assistant, event) or {"subject": subject}
        texts = [text, *["More files are attached."] * (len(batches) - 1)]
        return [{"draft": {**fields, "text": text}, "files": batch} for text, batch in zip(texts, batches, strict=True)]

    def pause(self, address: str) -> float:
        return 0

    async def send(self, message: Outgoing, piece: Piece, key: str) -> None:
        if message.event.audience == OWNER and message.address != self._assistant.settings.owner.email:
            raise Rejected("that address is no longer the owner's")
        try:
            mailbox = await self.mailbox()
            await mailbox.address()
        except Fault as fault:
            raise RetryLater(str(fault)) from None
        files = [message.files[index] for index in piece["files"]]
        draft = Draft(message.address, files=files, name=self._assistant.settings.agent.name, **piece["draft"])
        mail_thread = await mailbox.send(draft, key)
        if not draft.answers:
            await note_opening(self._assistant, message.event, mail_thread)

    async def status(self) -> str:
        return self._address

    async def check(self) -> str:
        mailbox, owner = await self.mailbox(), self._assistant.settings.owner.email
        works = await mailbox.check()
        if not owner:
            raise Fault(f"Email works ({works}), but your mail would be a stranger's; set OWNER_EMAIL.")
        own = "; it is your own address, so mail there is kept and never answered"
        return works + (own if await mailbox.address() == owner else "")

    async def close(self) -> None:
        if self._mailbox:
            await self._mailbox.close()
