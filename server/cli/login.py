import os
from argparse import Namespace

from agent.models import bridge
from memory.faults import Fault
from server import changes, lock
from server.config import Config


def run(arguments: Namespace) -> None:
    home = Config(os.environ).home
    lock.make_home(home)
    try:
        bridge.sign_in(home)
    except Exception as error:
        raise Fault(f"Signing in to ChatGPT failed ({str(error).rstrip('.')}); try again.") from None
    changes.store(home / ".env", "LLM_PROVIDER", "chatgpt")
    print("Signed in. From its next start, Famulus uses your ChatGPT subscription.")
