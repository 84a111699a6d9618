"""What some models need beyond OpenAI's form."""

from typing import Any

from agent.models.catalog import Target


def adapted(target: Target, body: dict[str, Any]) -> dict[str, Any]:
    if "gpt-" in target.model and "tools" in body:
        # The Responses API would make each schema strict: every parameter required, and no free-form object.
        return body | {"tools": [{**tool, "function": {**tool["function"], "strict": False}} for tool in body["tools"]]}
    if target.provider == "deepseek":
        # It refuses any earlier answer that lacks this field, and only the turn under way keeps its reasoning.
        return body | {
            "messages": [
                {"reasoning_content": " ", **message} if message["role"] == "assistant" else message
                for message in body["messages"]
            ]
        }
    return body
