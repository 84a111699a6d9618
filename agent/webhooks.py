"""The proofs that providers send with a webhook call."""

import hmac
import json
from collections.abc import Mapping
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

from agent.pack import Unverified
from memory.faults import Fault


def check_secret(given: str | None, secret: str) -> None:
    """For providers that send the secret itself."""
    if not secret or not hmac.compare_digest((given or "").encode(), secret.encode()):
        raise Unverified("The webhook's secret is missing or wrong.")


def check_signature(headers: Mapping[str, str], body: bytes, secret: str) -> None:
    """For Standard Webhooks, under either spelling of its headers."""
    names = ("id", "timestamp", "signature")
    signed = {f"webhook-{name}": headers.get(f"webhook-{name}") or headers.get(f"svix-{name}", "") for name in names}
    try:
        Webhook(secret).verify(body, signed)
    except (WebhookVerificationError, ValueError, RuntimeError):
        raise Unverified("The webhook's signature is missing, wrong or too old.") from None


def payload(body: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise Fault("The webhook's body should be a JSON object.")
    return parsed
