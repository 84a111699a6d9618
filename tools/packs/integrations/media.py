"""Making and searching video and speech."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from agent.policy import Stakes
from agent.tool import Arguments, Assess, Tool
from memory.events import File
from tools import Context, Fault, Result
from tools.packs.integrations.service import BEARER, Id, Service, integration, only
from tools.polling import poll

Prompt = Annotated[str, Field(min_length=1, max_length=1000)]


def _priced(units: Callable[[Arguments], float]) -> Assess:
    """For a price per unit: `units` counts them in a call's arguments."""

    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return replace(stakes, cost=stakes.cost * units(arguments))

    return weigh


@integration("video", "RUNWAY_API_KEY", BEARER | {"X-Runway-Version": "2024-11-06"}, "/organization")
def runway(service: Service) -> list[Tool]:
    async def make(path: str, **order: Any) -> Any:
        started = await service.post(path, **order)
        ended = ("SUCCEEDED", "FAILED", "CANCELLED")
        task = await poll(partial(service.get, f"/tasks/{started['id']}"), lambda it: it["status"] in ended)
        if task["status"] != "SUCCEEDED":
            raise Fault(f"Runway made nothing: {task.get('failure') or task['status']}")
        return {"links": task["output"], "note": "They last about a day."}

    @service.paid(seconds=900, assess=_priced(lambda arguments: arguments["seconds"]))
    async def runway_make_video(
        prompt: Prompt,
        seconds: Annotated[int, Field(ge=2, le=10)] = 5,
        ratio: Literal["1280:720", "720:1280"] = "1280:720",
    ) -> Any:
        """Make a short video from a description. It takes minutes."""
        return await make("/text_to_video", model="gen4.5", promptText=prompt, ratio=ratio, duration=seconds)

    @service.paid(seconds=900)
    async def runway_make_image(prompt: Prompt) -> Any:
        """Make an image from a description."""
        return await make("/text_to_image", model="gen4_image", promptText=prompt, ratio="1280:720")

    return [runway_make_video, runway_make_image]


@integration("speech", "ELEVENLABS_API_KEY", {"xi-api-key": "{key}"}, "/v2/voices")
def elevenlabs(service: Service) -> list[Tool]:
    @service.free()
    async def elevenlabs_voices(next_page_token: str = "") -> Any:
        """List the voices."""
        found = await service.get("/v2/voices", page_size=30, next_page_token=next_page_token)
        return {"voices": only(found["voices"], "voice_id", "name"), "next_page_token": found.get("next_page_token")}

    @service.paid(trusted=True, outward=True, assess=_priced(lambda arguments: len(arguments["text"]) / 1000))
    async def elevenlabs_speak(text: Annotated[str, Field(min_length=1, max_length=5000)], voice_id: Id) -> Result:
        """Read text aloud, and send the recording with the reply."""
        options: dict[str, Any] = {"json": {"text": text}, "params": {"output_format": "mp3_44100_128"}, "timeout": 110}
        audio = await service.api.request("POST", f"/v1/text-to-speech/{voice_id}", **options)
        return Result("The recording is attached.", files=[File("speech.mp3", "audio/mpeg", audio.content)])

    return [elevenlabs_voices, elevenlabs_speak]


@integration("video", "VIDEODB_API_KEY", {"x-access-token": "{key}"}, "/collection/default")
def videodb(service: Service) -> list[Tool]:
    async def run(path: str, **body: Any) -> Any:
        reply, working = await service.post(path, **body), ("processing", "in progress")
        if reply.get("status") in working and (url := (reply.get("data") or {}).get("output_url")):
            if not url.startswith(f"{service.access.url}/"):
                raise Fault("VideoDB named another host for the result, which is not given the key.")
            reply = await poll(partial(service.get, url), lambda it: it.get("status") not in working)
            reply = reply.get("response") or reply
        if not reply.get("success"):
            raise Fault(f"VideoDB refused: {reply.get('message')}")
        return reply.get("data")

    @service.paid(seconds=900)
    async def videodb_upload(url: str, collection: Id = "default") -> Any:
        """Store a video from a URL, and index what is said in it."""
        video = await run(f"/collection/{collection}/upload", url=url)
        try:
            await run(f"/video/{video['id']}/index", index_type="spoken_word")
        except Fault as fault:
            raise Fault(f"The video is stored as {video['id']}, but not indexed. {fault}") from None
        return only([video], "id", "name", "length", "player_url")[0]

    @service.paid(cost=service.access.cost / 100)
    async def videodb_search(query: str, collection: Id = "default") -> Any:
        """Find moments in the stored videos."""
        return await run(f"/collection/{collection}/search/v2", query=query)

    return [videodb_upload, videodb_search]
