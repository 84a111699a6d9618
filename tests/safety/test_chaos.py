import asyncio
import gc
import tracemalloc

import pytest

from tests.kit.chaos import CHANNELS, Chaos

pytestmark = pytest.mark.slow


@pytest.mark.timeout(240)
async def test_kills_and_faults_lose_nothing_and_double_nothing(process, model):
    outcome = await Chaos(process, model, seed=1).run(kills=2, lifetime=(0.3, 2))
    assert outcome["messages"] >= len(CHANNELS) and not any(outcome["wrong"].values()), outcome


async def test_memory_stays_flat_over_many_turns(app, model):
    async def talk(first):
        for batch in range(first, first + 10):
            await asyncio.gather(*(app.assistant.ask(f"Entry {batch}", f"t{batch}-{n}") for n in range(10)))
            model.requests.clear()
        await app.assistant.settle()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    await app.start()
    await talk(0)
    tracemalloc.start()
    try:
        before, after = await talk(10), await talk(20)
    finally:
        tracemalloc.stop()
    assert after - before < 100 * 2000, "over 2 KB kept for each turn"
