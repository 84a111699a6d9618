import time

from agent import window
from agent.assistant import Assistant
from agent.briefing import sight_of
from agent.command import Command, command
from agent.health import health
from agent.policy import Who
from tools import Context

DAY = 86400


def commands(assistant: Assistant) -> list[Command]:
    @command("status", "Chat", usage="[all]", reach=Who.CALLER, urgent=True, everyday=True)
    async def status(context: Context, argument: str) -> str:
        """Show the model, the channels, the queues and today's spending."""
        thread, profile, report = context.thread, context.profile, await health(assistant)
        report["queues"]["messages"] -= 1  # this command
        spent, cap = sum((await assistant.ledger.spent_today()).values()), assistant.settings.spending.max_daily_cost
        causes = sight_of(
            assistant, await assistant.database.read(lambda connection: window.load(connection, thread))
        ).causes()
        tainted = f"tainted by {', '.join(causes)}, so I ask before acting outward; /new clears it"
        lines = {
            "Model": ", ".join(map(str, assistant.models.chain(profile.role, profile.model))),
            "Autonomy": profile.autonomy,
            "This conversation": tainted if causes else "clean",
            "Spent today": f"${spent:.2f} of ${cap:.2f}",
            "Waiting": ", ".join(f"{count} {name}" for name, count in report["queues"].items()),
            **report["channels"],
            **{name: state for name, state in report["services"].items() if state != "ok"},
        }
        for pack in assistant.registry.packs.values():
            if pack.status and (line := await pack.status()):
                lines[pack.name] = f"{lines[pack.name]}; {line}" if pack.name in lines else line
        if argument.lower() == "all":
            lines |= {f"{name} (not set up)": fix for name, fix in report["missing"].items()}
        elif report["missing"]:
            lines["Not set up"] = f"{', '.join(report['missing'])} (`/status all` says what each needs)"
        return "\n".join(f"- {name}: {line}" for name, line in lines.items())

    @command("usage", "Chat", reach=Who.CALLER, urgent=True, everyday=True)
    async def usage(context: Context, argument: str) -> str:
        """Show tokens and cost, by model, role and source."""
        ledger = assistant.ledger
        today = await ledger.report(ledger.midnight(), "model", "role", "source")
        month = sum(row["cost"] for row in await ledger.report(time.time() - 30 * DAY, "role"))
        head = f"Today: ${sum(row['cost'] for row in today):.4f} of ${assistant.settings.spending.max_daily_cost:.2f}."
        row_text = (
            "- {model} ({role}, {source}): {calls} calls, {input_tokens:,} tokens in ({cached_tokens:,} cached), "
            "{output_tokens:,} out, ${cost:.4f}"
        )
        return "\n".join([f"{head} Last 30 days: ${month:.2f}.", *(row_text.format(**row) for row in today)])

    return [status, usage]
