"""The model's part in set-up: it answers questions, and picks out details that were given in any order."""

from pydantic import BaseModel, ValidationError

from agent.assistant import Assistant
from agent.ledger import Account, Spender
from agent.prompts import prompt
from server.setup.keys import without_keys


class Guidance(BaseModel):
    answer: str = ""
    details: dict[str, str | None] = {}


async def consult(assistant: Assistant, conversation: str) -> Guidance:
    account = Account("set-up", Spender.CHAT)
    text = await assistant.models.write("fast", prompt("setup"), without_keys(conversation), account)
    try:
        return Guidance.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError:  # a small model may answer in plain words
        return Guidance(answer=text)
