from agent.channel import Incoming
from agent.pack import Pack
from agent.policy import Who
from agent.threads import Thread


class Pipe:
    """A channel with no service behind it, for testing what stands above channels. Each paragraph is a piece."""

    proves_owner = True

    def __init__(self, name="pipe", idempotent_seconds=0):
        self.name, self.idempotent_seconds = name, idempotent_seconds
        self.sent, self.keys, self.faults = [], [], []  # a fault is raised, or awaited, in place of one send

    async def mount(self, assistant):
        self.assistant = assistant
        await assistant.mount(self.name, Pack(self.name, channel=self))
        return self

    def thread(self, address="owner", who=None):
        who = who or (Who.OWNER if address == "owner" else Who.STRANGER)
        name = f"@{self.name}:{who}:{address}"
        return Thread(name, self.name, address, who, "owner" if who.reaches(Who.CALLER) else name)

    async def say(self, text, address="owner", who=None, **more):
        return (await self.assistant.inbox.ask(Incoming(self.thread(address, who), text, **more))).text

    def to(self, address="owner"):
        return [text for where, text in self.sent if where == address]

    async def listen(self):
        pass

    async def conversation(self, to):
        return self.thread(to)

    async def split(self, message):
        return [{"text": paragraph} for paragraph in message.event.text.split("\n\n")]

    def pause(self, address):
        return 0

    async def send(self, message, piece, key):
        self.keys.append(key)
        if self.faults and (fault := self.faults.pop(0)):
            if isinstance(fault, Exception):
                raise fault
            await fault()
        self.sent.append((message.address, piece["text"]))
