"""Speech becomes text, by a provider's API or by Whisper on this machine."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePath

from agent.api import Api, ApiFault
from agent.assistant import Assistant
from agent.documents import Unreadable, check_size
from agent.ledger import Account, Spender, Usage
from agent.programs import run_program
from memory.events import File
from memory.faults import Fault

# Providers go by the file's ending, and take only these.
ENDINGS = {
    "flac": ("flac", "x-flac"),
    "m4a": ("m4a", "x-m4a", "mp4"),
    "mp3": ("mp3", "mpeg", "mpga"),
    "ogg": ("ogg", "oga", "opus"),
    "wav": ("wav", "x-wav", "wave", "vnd.wave"),
    "webm": ("webm",),
}
FORMATS = {".aac", ".amr", ".caf", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav"}
OPENAI_URL = "https://api.openai.com/v1"
PROVIDER_MODEL, LOCAL_MODEL = "openai/whisper-1", "base"
DOLLARS_A_SECOND = 0.006 / 60
BYTES_A_SECOND = 4000  # of a voice note, to price one whose length the provider does not report
SECONDS = 300
WORKER = Path(__file__).parent / "voice" / "whisper_worker.py"
INSTALL = "install Famulus with its `voice` extra"
OWNERS_CHAT = Account("chat", Spender.CHAT)


async def transcribe(assistant: Assistant, file: File, account: Account = OWNERS_CHAT) -> str:
    """Raises a Fault, worded for the sender, if nothing could be made out."""
    if not (text := await words_in(assistant, file, chosen_model(assistant), account)):
        raise Unreadable(file.name, "I heard no words in it")
    return text


def chosen_model(assistant: Assistant) -> str:
    models = assistant.settings.models
    return models.transcription or (PROVIDER_MODEL if models.providers["openai"].api_key else f"local/{LOCAL_MODEL}")


async def words_in(assistant: Assistant, file: File, model: str, account: Account = OWNERS_CHAT) -> str:
    """Empty if there was no speech. A provider's price counts against the budget of `account`."""
    check_size(file.name, len(file.content))
    provider, _, name = model.partition("/")
    if not name:
        raise Fault(
            f"The transcription model {model} needs its provider in front, as in local/base or {PROVIDER_MODEL}."
        )
    if provider == "local":
        return await _run_whisper(assistant, file, name)
    if ending := _ending(file):
        speech, account = replace(file, name=f"speech.{ending}"), replace(account, source="transcription")
        return await _ask_provider(assistant, speech, provider, name, account)
    return await _run_whisper(assistant, file, LOCAL_MODEL)  # such as the CAF of an iMessage


async def _run_whisper(assistant: Assistant, file: File, model: str) -> str:
    """The model lives in a process that ends with the call, and so frees its memory."""
    if not find_spec("faster_whisper"):
        raise Unreadable(file.name, f"no provider that is set up transcribes it; {INSTALL}, or type the message")
    command = [sys.executable, "-P", str(WORKER), model]
    ended = await run_program(command, assistant.settings.child_environment, seconds=SECONDS, input=file.content)
    if ended.status is None:
        raise Unreadable(file.name, f"it takes more than {SECONDS // 60} minutes to transcribe; send a shorter one")
    if ended.status:
        raise Unreadable(file.name, ended.errors.strip().rpartition("\n")[2] or "Whisper ran out of memory")
    return ended.output.strip()


def _ending(file: File) -> str | None:
    given = (PurePath(file.name).suffix[1:].lower(), file.media_type.partition(";")[0].rpartition("/")[2].lower())
    return next((ending for name in given for ending, names in ENDINGS.items() if name in names), None)


async def _ask_provider(assistant: Assistant, file: File, provider: str, model: str, account: Account) -> str:
    access = assistant.settings.models.providers.get(provider)
    if not access or not (url := access.base_url or (OPENAI_URL if provider == "openai" else "")):
        raise Fault(f"The transcription provider {provider} needs a base_url under models.providers.")
    headers = {"Authorization": f"Bearer {access.api_key}"} if access.api_key else {}
    api = Api(provider, url, headers, f"{provider.upper()}_API_KEY")
    seconds = len(file.content) / BYTES_A_SECOND
    price = DOLLARS_A_SECOND if access.api_key else 0
    try:
        async with assistant.ledger.reserve(account, seconds * price, seconds * price):
            form = {"data": {"model": model}, "files": {"file": (file.name, file.content)}}
            answer = await api.json("POST", "/audio/transcriptions", timeout=SECONDS, **form)
            if not isinstance(answer, dict):
                raise ApiFault(f"{provider} sent no transcript")
            seconds = (answer.get("usage") or {}).get("seconds", seconds)
            assistant.ledger.record(account, f"{provider}/{model}", "transcription", Usage(cost=seconds * price))
    except ApiFault as fault:
        raise Unreadable("the recording", assistant.secrets.mask(str(fault))) from None
    finally:
        await api.close()
    return str(answer.get("text") or "").strip()
