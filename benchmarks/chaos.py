"""200 random `kill -9`s under traffic on four channels; or, with --soak, steady traffic while memory is watched."""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
import uvloop
from turns import message

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.kit.app import OwnProcess
from tests.kit.chaos import Chaos
from tests.kit.model import Call, Model


async def soak(app, model, minutes):
    def answer(request):
        for script in (model, *model.others.values()):
            script.requests.clear()
        asked = request["messages"][-1]["role"] == "user" and chance.random() < 0.2
        return Call("recall", query=message(chance)) if asked else "Noted."

    chance, turns, model.default = random.Random(1), 0, answer
    del app.variables["EMBEDDING_MODEL"]
    server = psutil.Process((await app.start(MAX_DAILY_COST="100000")).process.pid)
    for minute in range(1, minutes + 1):
        until = time.monotonic() + 60
        while time.monotonic() < until:
            await app.say(message(chance), f"t{chance.randrange(40)}")
            turns += 1
            await asyncio.sleep(0.2)
        print(
            f"minute {minute}: {turns} turns, {server.memory_info().rss / 1e6:.0f} MB, {server.num_fds()} files",
            flush=True,
        )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--soak", type=int, metavar="MINUTES")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        async with Model() as model:
            app = OwnProcess(Path(folder), model)
            try:
                if options.soak:
                    await soak(app, model, options.soak)
                else:
                    print(json.dumps(await Chaos(app, model, seed=1).run(options.kills, (0, 1.5)), indent=1))
            finally:
                await app.stop()


if __name__ == "__main__":
    uvloop.run(main())
