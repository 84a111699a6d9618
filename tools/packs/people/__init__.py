"""Members, contacts and groups."""

import sys

from agent.assistant import Assistant
from agent.bus import Update
from agent.command import command
from agent.jobs import Jobs
from agent.pack import Pack
from agent.people import People, Standing, announcement
from agent.policy import Who
from tools import Context, Fault, Result, Risk, tool
from tools.packs.people.listing import contacts, groups

USAGE = "[member NAME | revoke NAME | owner]"


def build(assistant: Assistant) -> Pack:
    people, jobs = People(assistant.database), Jobs(assistant)

    @tool(risk=Risk.READ, outward=False)
    async def list_contacts() -> Result:
        """List the people who have written or been written to, with the channel and address for send_message."""
        return await contacts(assistant)

    @tool(risk=Risk.READ, outward=False)
    async def list_groups() -> Result:
        """List the group chats, with the channel and address for send_message."""
        return await groups(assistant)

    @tool(risk=Risk.WRITE_HIGH, trusted=True, lasting=True, reach=Who.OWNER)
    async def invite_member(name: str) -> Result:
        """Make a code with which one person can chat with you on Telegram, without the owner's memory."""
        if not (name := " ".join(name.split())[:64]):
            raise Fault("Name the person, as in `/pair member NAME`.")
        _, code = await people.issue(Standing.MEMBER, name)
        shown = f"Member code for {name}: `{code}`\nThey send it to the bot. It works once, for seven days."
        return Result("The owner is shown the code with your reply.", receipt=shown)

    @tool(risk=Risk.WRITE_HIGH, trusted=True, lasting=True, reach=Who.OWNER)
    async def revoke_access(name: str) -> str:
        """Shut out a member or a group, by name or address, and withdraw any unused code of that name."""
        admitted = [p for p in await people.called(name) if p.standing in (Standing.MEMBER, Standing.GROUP)]
        unused = [each for each in await people.invitations() if each.name.casefold() == name.strip().casefold()]
        if len(admitted) > 1:
            raise Fault(f"Several go by that name; give an address: {', '.join(p.address for p in admitted)}.")
        if not admitted and not unused:
            raise Fault("No member, group or unused code goes by that name; /contacts and /groups list them.")
        for person in admitted:
            await people.update(person, standing=Standing.STRANGER)
            for theirs in await jobs.all(audience=person.chat):  # they could no longer stop a reminder themselves
                await jobs.cancel(theirs.id)
        for invitation in unused:
            await people.withdraw(invitation)
        return f"{name.strip()} no longer has access."

    async def show_owner_code(context: Context) -> str:
        _, code = await people.issue(Standing.OWNER)
        if context.seen[0].source == "terminal":  # which may be another process's
            assistant.bus.publish(Update("@pairing", "progress", announcement(code)))
        else:
            print(announcement(code), file=sys.stderr, flush=True)
        return "A new owner's code is on the screen where Famulus runs. Whoever sends it to the bot becomes the owner."

    @command("pair", "Chat", usage=USAGE)
    async def pair(context: Context, argument: str) -> str | Result:
        """Issue and revoke pairing codes."""
        verb, name = [*argument.split(maxsplit=1), "", ""][:2]
        match verb.lower():
            case "member" | "invite":  # typing the command is the approval
                return await assistant.executor.run("invite_member", {"name": name}, context, approved=True)
            case "revoke":
                return await assistant.executor.run("revoke_access", {"name": name}, context, approved=True)
            case "owner":
                return await show_owner_code(context)
        unused = ", ".join(invitation.name for invitation in await people.invitations()) or "none"
        return f"Use `/pair {USAGE}`. Unused member codes: {unused}."

    @command("contacts", "Chat")
    async def contacts_command(context: Context, argument: str) -> Result:
        """List the people I know."""
        return await assistant.executor.run("list_contacts", {}, context)

    @command("groups", "Chat")
    async def groups_command(context: Context, argument: str) -> Result:
        """List the group chats I am in."""
        return await assistant.executor.run("list_groups", {}, context)

    return Pack(
        "people",
        "contacts, groups, members",
        tools=[list_contacts, list_groups, invite_member, revoke_access],
        commands=[pair, contacts_command, groups_command],
    )
