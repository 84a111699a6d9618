"""The owner's mailbox over IMAP and SMTP. It is heavy: fetch it with `load`."""

from typing import Any

from imapclient import DELETED, SEEN  # type: ignore[import-untyped]

from agent.mail import Draft, mime
from agent.mail.imap import ImapMailbox
from tools.packs.mailbox.backend import draft_key


class OwnMailbox(ImapMailbox):
    async def file_sent(self, draft: Draft, key: str) -> None:
        """Does what a mail program would: keeps a copy in Sent, and removes the draft unless it has been edited."""

        def file(client: Any, validity: int) -> None:
            raw = mime.compose(draft, self._account.address, key)
            sent = client.find_special_folder(rb"\Sent") or "Sent"
            if not client.folder_exists(sent):
                client.create_folder(sent)
            if not _copies(client, sent, raw):  # some servers file it themselves
                client.append(sent, raw, [SEEN])
            drafts = client.find_special_folder(rb"\Drafts")
            if drafts and client.has_capability("UIDPLUS"):  # without it, EXPUNGE would take other mail too
                saved = mime.compose(draft, self._account.address, draft_key(draft))
                if uids := _copies(client, drafts, saved):
                    client.add_flags(uids, [DELETED])
                    client.uid_expunge(uids)

        await self._run(file)


def _copies(client: Any, folder: str, raw: bytes) -> list[int]:
    def words(content: bytes) -> tuple[Any, ...]:
        mail = mime.parse(content, "", 0)
        return mail.recipients, mail.subject, mail.text, len(mail.files)

    client.select_folder(folder)
    uids = client.search(["HEADER", "Message-ID", mime.parse(raw, "", 0).message_id])
    return [uid for uid, found in client.fetch(uids, ["BODY.PEEK[]"]).items() if words(found[b"BODY[]"]) == words(raw)]
