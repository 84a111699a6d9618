"""Small real files of each kind, and a provider that transcribes."""

import io
import math
import wave
from array import array

import docx
import openpyxl
from aiohttp import web
from PIL import Image

from tests.kit.standin import StandIn


def _saved(save, *arguments, **options):
    save(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def pdf(text):
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R/MediaBox[0 0 600 200] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    return _saved(document.save)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return _saved(book.save)


def picture(kind="PNG", size=(40, 20), mode="RGB", **options):
    return _saved(Image.new(mode, size).save, kind, **options)


def tone(seconds, loudness=8000):
    """16-bit samples at 16 kHz."""
    return array("h", (int(loudness * math.sin(n / 6)) for n in range(int(seconds * 16_000)))).tobytes()


def wav(sound):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(sound)
    return buffer.getvalue()


class Transcriber(StandIn):
    """OpenAI's transcription API, as the provider `kilo`. It answers with `texts`, one after another."""

    ENDINGS = (".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".oga", ".ogg", ".wav", ".webm")

    def __init__(self):
        self.texts, self.models = [], []

    @property
    def variables(self):
        return {"KILO_BASE_URL": self.url, "KILO_API_KEY": "speech-key-0123", "TRANSCRIPTION_MODEL": "kilo/large"}

    async def handle(self, request):
        form = await request.post()
        if request.path != "/audio/transcriptions" or request.headers["Authorization"] != "Bearer speech-key-0123":
            return web.Response(status=401)
        with form["file"].file:
            if not form["file"].filename.endswith(self.ENDINGS):
                return web.Response(status=400, text="Invalid file format.")
        self.models.append(form["model"])
        return web.json_response({"text": self.texts.pop(0), "usage": {"type": "duration", "seconds": 60}})
