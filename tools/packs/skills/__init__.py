"""Skills: instructions in Markdown, which cost the prompt a name until they are used."""

import asyncio

from agent.assistant import Assistant
from agent.command import command
from agent.pack import Pack
from agent.policy import Who
from agent.profile import Profile
from agent.threads import BACKGROUND, Thread
from memory.section import CommaList, Section
from tools import Context, Fault, Result, Risk, tool
from tools.packs.skills.folders import other_files, read_other
from tools.packs.skills.learning import learning_tools, waiting
from tools.packs.skills.library import GENERAL, Library
from tools.packs.skills.skill import MODES, Skill, words_in
from tools.packs.skills.steering import impose, suggest
from tools.parsing import slug

SUGGESTED = 20
VERBS = {"learn": ("learn_skill", "url"), "enable": ("enable_skill", "name"), "delete": ("delete_skill", "name")}


class Settings(Section):
    mode: str
    allowed_hosts: CommaList[str]


def build(assistant: Assistant, settings: Settings) -> Pack:
    library = Library(assistant.home.folder / "skills")

    def mode_of(thread: Thread) -> str:
        """A job's task is not a chat message, so only a skill that the job names applies to it."""
        return slug(thread.options.get("skill", "off" if thread.channel == BACKGROUND else settings.mode))

    async def shape(profile: Profile, thread: Thread, words: str) -> None:
        if not thread.who.reaches(Who.CALLER):
            return
        await library.refresh(thorough=False)
        shelf, mode = library.shelf(profile.packs, private=thread.private), mode_of(thread)
        if shelf.index:
            profile.index.append(f"Skills: {shelf.index}")
        if skill := library.skills.get(mode):
            impose(profile, skill, assistant.registry)
        elif mode != "off" and (skill := shelf.triggered(words)):
            suggest(profile, skill)

    async def named(name: str) -> Skill:
        await library.refresh()
        if skill := library.skills.get(slug(name)):
            return skill
        words = set(words_in(name))
        shared = {each: len(words & {*words_in(f"{each.name} {each.description}")}) for each in library.skills.values()}
        near = sorted((each for each in shared if shared[each]), key=lambda each: -shared[each])[:SUGGESTED]
        advice = "\n".join(["These are near:", *map(_line, near)]) if near else "/skills lists them."
        raise Fault(f"No skill is named {name[:64]!r}. {advice}")

    @tool(risk=Risk.READ, trusted=True, core=True)
    async def use_skill(name: str, file: str = "") -> str:
        """Read a skill, then follow it. Other words search."""
        skill = await named(name)
        assert skill.path
        if file:
            return await asyncio.to_thread(read_other, skill.path, file.removeprefix("./"))
        others = await asyncio.to_thread(other_files, skill.path)
        return skill.text + (f"\n\nIts other files, for `file`: {', '.join(others)}" if others else "")

    async def choose(thread: Thread, name: str) -> str:
        mode = slug(name) if slug(name) in MODES else (await named(name)).name
        await assistant.threads.set_options(thread, skill=mode)
        told = {"auto": "I pick a skill by the words of each message.", "off": "No skill applies by itself here."}
        return told.get(mode, f"I answer by the skill {mode} here, until `/skill auto` or `/skill off`.")

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def choose_skill(context: Context, name: str) -> Result:
        """Answer this conversation by a skill from now on, when asked to. `auto` or `off` ends that."""
        if context.thread.channel == BACKGROUND:
            raise Fault("A job keeps the skill that it was given; use_skill reads another.")
        return Result(told := await choose(context.thread, name), receipt=told)

    @command("skills", "Work", usage="[learn URL | enable NAME | delete NAME]")
    async def skills_command(context: Context, argument: str) -> Result | str:
        """List the skills, or learn, enable or delete one."""
        await library.refresh()
        verb, rest = [*argument.split(maxsplit=1), "", ""][:2]
        if verb.lower() in VERBS and rest:
            name, parameter = VERBS[verb.lower()]
            return await assistant.executor.run(name, {parameter: rest}, context)
        if verb:
            raise Fault("Use /skills alone, or with `learn URL`, `enable NAME` or `delete NAME`.")
        lines = [f"This conversation: {mode_of(context.thread)}. `/skill NAME`, `auto` or `off` changes that."]
        for pack in sorted(
            {skill.pack for skill in library.skills.values()}, key=lambda p: (p not in ("", GENERAL), p)
        ):
            lines.append(f"\n**{ {'': 'Yours', GENERAL: 'Answer skills'}.get(pack, pack) }**")
            lines += [_line(skill) for _, skill in sorted(library.skills.items()) if skill.pack == pack]
        if left := await asyncio.to_thread(waiting, assistant.home.folder, library):
            lines.append(f"\n**Off until reviewed** (`/skills enable NAME`): {', '.join(left)}")
        if library.problems:
            lines += ["\n**Not loaded**", *(f"- {problem}" for problem in library.problems)]
        return "\n".join(lines)

    @command("skill", "Work", usage="[NAME | auto | off]")
    async def skill_command(context: Context, argument: str) -> str:
        """Set how this conversation is answered."""
        if not argument:
            return f"The skill here is {mode_of(context.thread)}; /skills lists the others."
        return await choose(context.thread, argument)

    async def check() -> str:
        await library.refresh()
        if slug(settings.mode) not in (*MODES, *library.skills):
            raise Fault(f"ANSWER_SKILL is {settings.mode!r}; it should be auto, off or a name from /skills.")
        if library.problems:
            raise Fault(" ".join(library.problems))
        return f"{len(library.skills)} loaded"

    tools = [use_skill, choose_skill, *learning_tools(assistant, library, settings.allowed_hosts)]
    return Pack(
        GENERAL, "learn, choose", tools=tools, commands=[skills_command, skill_command], shape=shape, check=check
    )


def _line(skill: Skill) -> str:
    return f"- {skill.name}: {skill.description[:120]}"
