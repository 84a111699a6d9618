"""One cycle: gather, choose, write, store, publish. After a crash, any later cycle finishes the stored issue."""

import asyncio
import time

from agent.assistant import Assistant
from agent.ledger import Account
from tools import Context, Fault
from tools.packs.newsletter import formats, reports
from tools.packs.newsletter.archive import Archive
from tools.packs.newsletter.issue import Issue
from tools.packs.newsletter.items import Mark
from tools.packs.newsletter.outlets import Outlets
from tools.packs.newsletter.ranking import select
from tools.packs.newsletter.settings import FEWEST, Settings
from tools.packs.newsletter.sources import gather, sources_of
from tools.packs.newsletter.text import plain
from tools.packs.newsletter.writing import write


class Cycle:
    def __init__(self, assistant: Assistant, settings: Settings, archive: Archive, outlets: Outlets) -> None:
        self._assistant, self._settings, self._archive, self._outlets = assistant, settings, archive, outlets

    async def preview(self, context: Context) -> str:
        issue, notes = await self._draft(context, dry_run=True)
        if not issue:
            return "\n".join(notes)
        would = f"Dry run: nothing was published. It would go to: {', '.join(issue.destinations)}."
        return "\n".join([formats.markdown(issue), would, *notes])

    async def run(self, context: Context, *, scheduled: bool) -> str:
        """A scheduled run reports only new trouble."""
        issues, notes = await self._archive.issues(), list[str]()
        ours = [issue for issue in issues if not issue.fates or issue.call == context.key]
        for unfinished in ours:
            await self._publish(unfinished, context)
        if not ours or (not scheduled and all(issue.call != context.key for issue in ours)):
            issue, notes = await self._draft(context, dry_run=False)
            if issue:
                issue.scheduled = scheduled
                await self._archive.keep(issue)
                await self._publish(issue, context)
                ours.append(issue)
        if scheduled:
            earlier = [issue for issue in issues if issue not in ours]
            return "\n".join(reports.trouble(issue, earlier) for issue in ours).strip()
        return "\n\n".join(filter(None, [*map(reports.published, ours), "\n".join(notes)]))

    async def _draft(self, context: Context, *, dry_run: bool) -> tuple[Issue | None, list[str]]:
        settings, archive, now = self._settings, self._archive, time.time()
        if not (sources := sources_of(settings.sources)):
            raise Fault("The newsletter has no source; set NEWSLETTER_SOURCES or NEWSLETTER_FEEDS.")
        items, failures = await gather(sources, settings.sources.allowed_hosts)
        published = [Mark(frozenset(links), frozenset(words)) for links, words in await archive.published()]
        found = await asyncio.to_thread(select, items, published, settings.topics, settings.stories, now)
        enough = len(found.chosen) >= FEWEST
        if not dry_run:
            await archive.count(time=now, items=len(items), skipped=not enough, failures=failures)
            await archive.prune(found.lingering)
        notes = [f"{name} failed: {why}." for name, why in failures.items()]
        if failures and not items:
            raise Fault(f"No source gave any news. {' '.join(notes)}")
        notes.insert(0, f"Of {len(items)} items, {found.new} were new and distinct.")
        if not enough:
            return None, [f"No issue: it takes {FEWEST} good items, and I found {len(found.chosen)}.", *notes]
        account = Account.of(context.thread, context.profile.budget, reports.SOURCE)
        hook, stories, trouble = await write(self._assistant, found.chosen, account)
        notes += [f"Headlines are in the feeds' own words. {trouble}"] if trouble else []
        number = max((issue.number for issue in await archive.issues()), default=0) + 1
        marks = [[sorted(each.mark.links), sorted(each.mark.words)] for each in found.chosen]
        issue = Issue(number, plain(settings.title, 80), now, hook, stories, marks, context.key)
        issue.destinations = self._outlets.names()
        return issue, notes

    async def _publish(self, issue: Issue, context: Context) -> None:
        await self._archive.remember(issue)
        fates = await asyncio.gather(*(self._outlets.publish(issue, name, context) for name in issue.destinations))
        issue.fates = dict(zip(issue.destinations, fates, strict=True))
        await self._archive.keep(issue)
