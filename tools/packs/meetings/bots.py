"""Recall.ai's REST API."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, PositiveFloat

from agent.api import Api, ApiFault
from agent.settings import Dollars, Url
from memory.faults import Fault
from memory.section import Section

ENDED = {"done", "fatal", "media_expired"}


class Settings(Section):
    api_key: str = Field(repr=False)
    region: Literal["us-west-2", "us-east-1", "eu-central-1", "ap-northeast-1"]
    base_url: Url
    webhook_secret: str = Field(repr=False)
    bot_name: str
    transcriber: Literal["meeting_captions", "recallai_streaming"]
    poll_seconds: PositiveFloat
    cost: Dollars


@dataclass(frozen=True, slots=True)
class Bot:
    status: str
    ended: bool
    processing: bool = False  # a transcript is still to come
    transcripts: tuple[str, ...] = ()  # where to download each


@dataclass(frozen=True, slots=True)
class Utterance:
    speaker: str
    text: str
    second: float  # from the start of its recording


class Bots:
    def __init__(self, settings: Settings) -> None:
        base = settings.base_url.replace("REGION", settings.region)
        headers = {"Authorization": f"Token {settings.api_key}"}
        self._api = Api("Recall.ai", base, headers, "RECALL_API_KEY and RECALL_REGION")
        self._storage = Api("Recall.ai's storage")  # another host, which must not see the key
        self._transcriber = settings.transcriber

    async def join(self, url: str, name: str) -> str:
        recording: dict[str, Any] = {"transcript": {"provider": {self._transcriber: {}}}}
        body = {"meeting_url": url, "bot_name": name, "recording_config": recording}
        try:
            return str((await self._api.json("POST", "/bot/", json=body))["id"])
        except ApiFault as fault:
            if fault.status == 507:
                raise Fault("Recall.ai has no bot free just now; try again in half a minute.") from None
            raise

    async def leave(self, bot: str) -> None:
        await self._api.request("POST", f"/bot/{bot}/leave_call/")

    async def look(self, bot: str) -> Bot:
        response = await self._api.request("GET", f"/bot/{bot}/", allow=(404,))
        if response.status_code == 404:
            return Bot("unknown to Recall.ai", ended=True)
        found = response.json()
        changes = found.get("status_changes") or [{"code": "starting"}]
        latest = {change["code"]: change for change in changes}
        telling = latest.get("fatal") or latest.get("call_ended") or changes[-1]  # "done" gives no reason
        status = ": ".join(
            re.sub(r"[\W_]", " ", telling[part])[:60] for part in ("code", "sub_code") if telling.get(part)
        )
        shortcuts = (recording.get("media_shortcuts") or {} for recording in found.get("recordings") or ())
        transcripts = [each["transcript"] for each in shortcuts if each.get("transcript")]
        return Bot(
            status,
            ended=any(change["code"] in ENDED for change in changes),
            processing=any((each.get("status") or {}).get("code") == "processing" for each in transcripts),
            transcripts=tuple(url for each in transcripts if (url := (each.get("data") or {}).get("download_url"))),
        )

    async def transcript(self, bot: Bot) -> list[Utterance]:
        entries = [entry for url in bot.transcripts for entry in await self._storage.json("GET", url) or ()]
        return [_utterance(entry) for entry in entries if entry.get("words")]

    async def check(self) -> str:
        await self._api.request("GET", "/bot/")
        return "Recall.ai takes its key"

    async def close(self) -> None:
        await self._api.close()
        await self._storage.close()


def _utterance(entry: dict[str, Any]) -> Utterance:
    name, words = (entry.get("participant") or {}).get("name") or "someone", entry["words"]
    text = " ".join(" ".join(word["text"] for word in words).split())
    return Utterance(" ".join(name.split())[:80], text, (words[0].get("start_timestamp") or {}).get("relative") or 0)
