"""The tokens and the price of a day of hourly issues. `uv run python benchmarks/newsletter.py`

The product runs against stand-ins. The items are made up, in the style and at the length of real ones, and the scripted
model writes as much as its prompt allows.
"""

import argparse
import asyncio
import json
import random
import tempfile
from pathlib import Path

from turns import tokens

from agent.models.prices import CAUTIOUS, price_of
from tests.kit.app import InProcess
from tests.kit.model import Model
from tests.kit.news import News

ABSTRACT = (
    "Large language models (LLMs) increasingly rely on long chains of thought, but the key-value cache that supports "
    "them grows linearly with sequence length and dominates inference cost. We introduce {name}, a training-free "
    "method that estimates each token's future attention mass from low-rank projections and evicts entries under a "
    "per-head budget. Across AIME, GPQA-Diamond and LongBench-v2, with 7B to 70B models, {name} retains 98.6% of "
    "full-cache accuracy while reducing memory by 4.3x and raising throughput by 2.1x on a single GPU. Ablations show"
    " that most of the gain comes from heads in the middle layers, whose attention is both sparse and stable between "
    "steps. We further give a bound on the approximation error, and release our code and evaluation harness."
)
POST = (
    "I spent the weekend benchmarking {name} on two used 24 GB cards, and it is the first local model that I would "
    "use for real work. At Q4_K_M I get about 38 tok/s with a 32k context, dropping to 21 tok/s near the limit. Tool "
    "calling is solid, though it still loops now and then unless the repetition penalty is above 1.05. Prompt "
    "processing is the weak spot (roughly 600 tok/s), so agent workloads feel slower than chat. Has anyone tried "
    "speculative decoding with the 1.5B draft model? My settings and the full table of results are in the comments, "
    "and I can run more if asked."
)
STORY = "{name} has raised $85 million to build AI agents for insurers' back offices, a year after it left stealth."
SUBJECTS = ("LLM reasoning", "coding agents", "diffusion models", "robot learning", "multimodal models", "AI safety")
MEANS = ("cache eviction", "self-distillation", "sparse routing", "verifier feedback", "synthetic curricula", "merging")
AIMS = ("Scaling", "Rethinking", "Stabilising", "Evaluating", "Compressing", "Accelerating", "Aligning", "Probing")


def stock(news, chance):
    for source, text in (("arxiv", ABSTRACT), ("papers", ABSTRACT), ("reddit", POST), ("techcrunch", STORY)):
        for _ in range(1 if source == "techcrunch" else 4):
            name = "".join(chance.sample(("Flex", "Kv", "Mo", "Ra", "Tri", "Net", "Zen", "Lo", "Qu", "Gen"), 3))
            title = f"{name}: {chance.choice(AIMS)} {chance.choice(SUBJECTS)} through {chance.choice(MEANS)}"
            news.add(source, title, text.format(name=name), votes=chance.randrange(60))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", default="5")
    parser.add_argument(
        "--models", nargs="+", default=["anthropic/claude-haiku-5-5", "openai/gpt-6-luna", "anthropic/claude-haiku-4-5"]
    )
    arguments, answers, chance = parser.parse_args(), [], random.Random(0)

    def write(request):
        items = json.loads(request["messages"][-1]["content"])
        stories = [{"n": each["n"], "headline": POST[:90], "takeaway": ABSTRACT[200:440]} for each in items]
        answers.append(json.dumps({"hook": ABSTRACT[:140], "stories": stories}))
        return answers[-1]

    with tempfile.TemporaryDirectory() as folder:
        async with Model() as model, News() as news:
            model["fast"].default = write
            app = await InProcess(Path(folder), model).start(**news.variables, NEWSLETTER_STORIES=arguments.stories)
            for _ in range(24):
                stock(news, chance)
                await app.post("/newsletter")
            targets = [app.assistant.models.chain("fast", name)[0] for name in arguments.models]
            most = 24 * app.assistant.settings.models.roles["fast"].max_tokens
            await app.stop()
            await app.http.aclose()

    sent, written = sum(map(tokens, model["fast"].requests)), sum(tokens({"messages": each}) for each in answers)
    stories = sum(len(post["embeds"]) for post in news.discord)
    print(f"{len(news.discord)} issues, {stories} stories, {len(answers)} model calls")
    print(f"{sent:,} tokens in, {written:,} out (o200k_base)")
    for target in targets:
        if (price := price_of(target)) is CAUTIOUS:
            raise SystemExit(f"litellm's table has no price for {target}.")
        usual, worst = (sent * price.input + each * price.output for each in (written, most))
        listed = f"${price.input * 1e6:g} and ${price.output * 1e6:g} a million"
        print(f"{target} ({listed}): ${usual:.3f} a day; ${worst:.3f} if every answer used the whole output limit")


if __name__ == "__main__":
    asyncio.run(main())
