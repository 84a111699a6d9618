import asyncio
import io
import random
import zipfile

import pytest
from PIL import Image

from agent import documents
from agent.documents_worker import TEXT_CHARS, to_text
from agent.ledger import Account
from channels.attachments import read_attachment
from channels.transcription import transcribe
from memory.events import File
from memory.faults import Fault
from tests.kit.files import Transcriber, pdf, picture, tone, wav, word, workbook

PAGE = "<html><script>track()</script><form><h1>Café</h1></form><img src='data:image/png;base64,QUJD'></html>"
FRENCH = "Le café est très bon. Déjà vu."


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("bill.pdf", pdf("Total 42"), "Total 42"),
        ("no name, or a wrong one.txt", pdf("Total 42"), "Total 42"),
        ("lease.docx", word("Rent is 1200 €"), "Rent is 1200 €"),
        ("costs.xlsx", workbook(["item", "cost"], ["café", 12.5]), "| café | 12.5 |"),
        ("page", PAGE.encode(), "# Café"),
        ("part.htm", "<meta charset=windows-1252><b>Café</b>".encode("cp1252"), "**Café**"),
        ("costs.csv", "item;cost\r\nMüller;12 €\r\n".encode("cp1252"), "item;cost\nMüller;12 €"),
        ("late.txt", ("plain " * 50_000 + "café").encode(), "plain café"),
        *((f"{code}.txt", FRENCH.encode(code), FRENCH) for code in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_document_becomes_text(name, content, expected):
    text = to_text(content, name, "application/octet-stream")
    assert expected in text and not any(junk in text for junk in ("\ufeff", "track()", "QUJD"))


def test_a_long_text_says_that_it_was_cut():
    text = to_text(b"word " * 300_000, "long.txt", "")
    assert len(text) < TEXT_CHARS + 100 and "of 1,500,000 characters" in text


async def test_a_file_is_read_or_refused_with_its_cause(app):
    await app.start()
    read = await read_attachment(app.assistant, File("bill.pdf", "application/pdf", pdf("Total 42")))
    assert (read.label, read.text.strip(), read.file) == ("bill.pdf", "Total 42", None)
    for name, content, cause in [
        ("empty.txt", b"", "is empty"),
        ("huge.txt", b"a" * 20_000_001, "larger than 20 MB"),
        ("program.bin", random.Random(1).randbytes(2000), "do not know its format"),
        ("cut.docx", word("text")[:500], "damaged"),
        ("cut.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged or has a password"),
        ("scan.pdf", pdf(""), "holds no text"),
        ("photo.jpg", b"not a picture", "picture is damaged"),
    ]:
        with pytest.raises(Fault, match=f"^I could not read {name}: .*{cause}"):
            await read_attachment(app.assistant, File(name, "", content))


async def test_a_file_that_unpacks_to_far_more_is_refused():
    with (
        zipfile.ZipFile(io.BytesIO(word("text"))) as real,
        zipfile.ZipFile(packed := io.BytesIO(), "w", 8, compresslevel=1) as swollen,
    ):
        for name in real.namelist():
            with swollen.open(name, "w") as part:
                part.write(real.read(name))
                for _ in range(200 * (name == "word/document.xml")):
                    part.write(b" " * 1_000_000)
    with pytest.raises(Fault, match="could not read"):
        await documents.read_document(File("swollen.docx", "", packed.getvalue()), {})


async def test_a_slow_file_is_given_up(monkeypatch):
    monkeypatch.setattr(documents, "SECONDS", 0.001)
    with pytest.raises(Fault, match="seconds to open"):
        await documents.read_document(File("bill.pdf", "", pdf("Total 42")), {})


async def test_a_picture_is_made_fit_for_any_provider(app):
    await app.start()
    (sideways := Image.Exif()).update({0x0112: 6, 0x010F: "the camera's maker"})
    files = [
        File("scan.tiff", "image/tiff", picture("TIFF", (3136, 200), "CMYK")),
        File("photo.jpg", "", picture("JPEG", exif=sideways)),
        File("mislabelled.jpg", "image/jpeg", picture("PNG", mode="RGBA")),
    ]
    fitted = [each.file for each in await asyncio.gather(*(read_attachment(app.assistant, file) for file in files))]
    shown = [Image.open(io.BytesIO(file.content)) for file in fitted]
    assert [file.media_type for file in fitted] == ["image/jpeg", "image/jpeg", "image/png"]
    assert [image.size for image in shown] == [(1568, 100), (20, 40), (40, 20)]
    assert not shown[1].getexif() and shown[2].getpixel((0, 0)) == (255, 255, 255)


async def test_a_recording_becomes_its_transcript_and_is_paid_for(app):
    async with Transcriber() as provider:
        await app.start(**provider.variables)
        provider.texts = [" Buy milk. ", ""]
        note = File("voice", "audio/ogg; codecs=opus", b"sound" * 1000)
        assert (await read_attachment(app.assistant, note)).text == "Buy milk."
        assert sum((await app.assistant.ledger.spent_today()).values()) == pytest.approx(0.006)
        with pytest.raises(Fault, match="budget of"):
            await read_attachment(app.assistant, note, Account("job", thread="@job:1", budget=0.00001))
        with pytest.raises(Fault, match="heard no words"):
            await read_attachment(app.assistant, note, Account("job", thread="@job:1"))
        await app.say("/usage")  # its commit comes after the ledger's
        charged = await app.assistant.ledger.report(0, "source", "spender", "thread")
        assert {(row["source"], row["spender"], row["thread"]) for row in charged} == {
            ("transcription", "chat", ""),
            ("transcription", "background", "@job:1"),
        }
        await app.restart(MAX_DAILY_COST="0.01")
        with pytest.raises(Fault, match="spending cap"):
            await transcribe(app.assistant, note)
        await app.restart(MAX_DAILY_COST="5", KILO_API_KEY="another-key-0123")
        with pytest.raises(Fault, match="check KILO_API_KEY"):
            await transcribe(app.assistant, note)
        assert provider.models == ["large", "large"]


async def test_local_whisper_names_what_is_wrong(app, tmp_path):
    pytest.importorskip("ctranslate2", reason="needs the voice extra")
    (empty := tmp_path / "model").mkdir()
    await app.start(TRANSCRIPTION_MODEL=f"local/{empty}")
    with pytest.raises(Fault, match="recording is damaged"):
        await transcribe(app.assistant, File("memo.caf", "", b"not sound"))
    with pytest.raises(Fault, match="could not be loaded"):
        await transcribe(app.assistant, File("memo.wav", "", wav(tone(0.2))))
