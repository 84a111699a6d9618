"""Email, through AgentMail or through IMAP and SMTP."""

from agent.assistant import Assistant
from agent.pack import Pack
from channels.email.channel import EmailChannel
from channels.email.conversations import NAME
from channels.email.reading import reading_tools
from channels.email.settings import Settings
from channels.email.strangers import Reception

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    hosted = settings.agentmail
    if not hosted.api_key and not settings.account.imap.host:
        return Pack(NAME, missing="Set AGENTMAIL_API_KEY, or IMAP_HOST, EMAIL_ADDRESS and EMAIL_PASSWORD.")
    channel = EmailChannel(assistant, settings)
    reception = Reception(assistant, settings.external_policy, channel.allowance)
    return Pack(
        NAME,
        "your own inbox",
        tools=[*reading_tools(assistant, channel.mailbox), reception.tool()],
        missing="" if assistant.settings.owner.email else "Set OWNER_EMAIL, so that your mail is known as yours.",
        shape=reception.shape,
        channel=channel,
        webhooks={"agentmail": channel.webhook} if hosted.api_key and hosted.webhook_secret else {},
        status=channel.status,
        check=channel.check,
        close=channel.close,
    )
