"""Mail as it travels: parsing and composing."""

import re
from email import message_from_bytes, policy
from email.headerregistry import Address, HeaderRegistry
from email.message import EmailMessage, MIMEPart
from email.utils import formatdate
from itertools import count
from typing import Any, cast

from agent.mail import Draft, Mail, Unreadable, addresses, digest, one_line, sole_address
from agent.mail.markup import body_of, to_html
from memory.events import File

PARTS, HEADER_CHARS = 300, 1200
_ID = re.compile(r"<(?:(?!=\?)[!-;=?-~]){1,250}>")  # with no encoded word, since replies repeat it
_OWN_ID = re.compile(r"<\w+\.famulus\.([0-9a-f]{24})@")  # ours name their thread, for clients that drop References
# What mail programs mean by these names: a wider set than Python does, or one that it knows by another name.
_CHARSETS = {
    "us-ascii": "utf-8",
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "windows-874": "cp874",
    "gb2312": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "iso-2022-jp": "iso2022_jp_ext",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
}
_AS_TEXT = HeaderRegistry(use_default_map=False)  # decodes a header without failing on its grammar
_WIRE = policy.SMTP.clone(cte_type="7bit", max_line_length=998)  # a folded message id would be encoded, and lost


class _ShortHeaders(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, _relabelled(value[:HEADER_CHARS]))  # its time grows with the square


def _relabelled(header: str) -> str:
    return re.sub(r"(?<==\?)[\w-]+(?=\?)", lambda name: _CHARSETS.get(name[0].lower(), name[0]), header)


def _bounded(mail_id: str) -> _ShortHeaders:
    parts = count()

    def new_part(policy: Any) -> EmailMessage:
        if next(parts) > PARTS:
            raise Unreadable(f"Mail {mail_id} has more than {PARTS} parts.")
        return EmailMessage(policy)

    return _ShortHeaders(message_factory=new_part)


def parse(raw: bytes, mail_id: str, time: float, *, unread: bool = False) -> Mail:
    try:
        message = cast(EmailMessage, message_from_bytes(raw, policy=_bounded(mail_id)))
        text, files = _contents(message)
    except (RecursionError, ValueError, LookupError, AttributeError) as error:
        raise Unreadable(f"Mail {mail_id} is malformed ({type(error).__name__}).") from None
    fields = [(name.lower(), " ".join(value[:10_000].split())) for name, value in message.raw_items()]
    headers = {name: str(_AS_TEXT(name, _relabelled(value))) for name, value in reversed(fields[:300])}
    own_id = "".join(_ID.findall(headers.get("message-id", ""))[:1])
    references = [*dict.fromkeys(_ID.findall(headers.get("references", "") + headers.get("in-reply-to", "")))]
    named = _OWN_ID.search("".join(references))
    return Mail(
        id=mail_id,
        thread=named[1] if named else digest(next(iter(references), own_id or mail_id)),
        sender=sole_address(*(value for name, value in fields if name == "from")),
        recipients=addresses(*(value for name, value in fields if name in ("to", "cc"))),
        subject=one_line(headers.get("subject", "")),
        time=time,
        unread=unread,
        message_id=own_id,
        references=references,
        headers=headers,
        text=text,
        files=files,
        evidence=raw,
    )


def _contents(message: EmailMessage) -> tuple[str, list[File]]:
    bodies: dict[str, list[str]] = {"text/plain": [], "text/html": []}
    files: list[File] = []
    for part in _leaves(message):
        kind, name = part.get_content_type(), one_line(part.get_filename() or "")
        if kind == "message/rfc822":
            inner = part.get_content()
            heading = "".join(f"{field}: {inner[field]}\n" for field in ("From", "Date", "Subject") if field in inner)
            text, within = _contents(inner)
            files += [File("forwarded mail.txt", "text/plain", f"{heading}\n{text}".encode(errors="replace")), *within]
        elif kind in bodies and not name and not part.is_attachment():
            bodies[kind].append(_text(part))
        elif isinstance(content := part.get_payload(decode=True), bytes) and not kind.endswith("-signature"):
            files.append(File(name or "attachment", kind, content))
    return body_of("\n".join(bodies["text/plain"]), "".join(bodies["text/html"])), files


def _leaves(part: MIMEPart) -> list[MIMEPart]:
    if part.get_content_maintype() != "multipart":
        return [part]
    return [leaf for child in part.iter_parts() for leaf in _leaves(child)]


def _text(part: MIMEPart) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    charset = part.get_content_charset("utf-8")
    try:
        return content.decode(_CHARSETS.get(charset, charset), errors="replace")
    except LookupError:
        return content.decode(errors="replace")


def thread_of(draft: Draft, key: str) -> str:
    return draft.thread or digest(key)


def compose(draft: Draft, sender: str, key: str) -> bytes:
    """The same key gives the same Message-ID."""
    message = EmailMessage(_WIRE)
    message["From"] = Address(_inert(draft.name), addr_spec=sender)
    message["To"] = draft.to
    message["Subject"] = _inert(draft.subject)
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{digest(key)}.famulus.{thread_of(draft, key)}@{sender.partition('@')[2]}>"
    if draft.references:
        message["In-Reply-To"], message["References"] = draft.references[-1], " ".join(draft.references)
    for name, value in draft.headers.items():
        message[name] = value
    message.set_content(draft.text, cte="quoted-printable")
    message.add_alternative(to_html(draft.text), subtype="html", cte="quoted-printable")
    for file in draft.files:
        plain = re.fullmatch(r"(?!multipart|message)[\w-]+/[\w.+-]+", file.media_type, re.ASCII)
        main, sub = (file.media_type if plain else "application/octet-stream").split("/")
        message.add_attachment(file.content, maintype=main, subtype=sub, filename=_inert(file.name))
    return message.as_bytes()


def _inert(text: str) -> str:
    """The library decodes an encoded word that it is given, and would write out a line break hidden in one."""
    return one_line(text).replace("=?", "= ?")
