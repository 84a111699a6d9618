from agent.channel import Rejected


class Malformed(Rejected):
    """Telegram found fault with the request, so a plainer one may pass."""


class Moved(Rejected):
    """The group has become a supergroup, with a new id."""

    def __init__(self, chat: int) -> None:
        super().__init__("The group has a new id.")
        self.chat = chat
