"""What a skill does to a turn."""

from agent.executor import PLAN_TOOL
from agent.profile import Profile
from agent.registry import Registry
from tools.packs.skills.skill import Skill

HINT_CHARS = 2000
KEPT = frozenset({"use_skill", "choose_skill", PLAN_TOOL})


def suggest(profile: Profile, skill: Skill) -> None:
    """For one message. It leaves the tools and the system prompt alone, since providers cache those."""
    _budget(profile, skill)
    if len(skill.text) <= HINT_CHARS:
        profile.hints.append(f"[The skill {skill.name} may fit this message. If it does:\n{skill.text}]")
    else:
        profile.hints.append(f"[The skill {skill.name} may fit this message; use_skill reads it.]")


def impose(profile: Profile, skill: Skill, registry: Registry) -> None:
    """For the whole conversation."""
    _budget(profile, skill)
    profile.instructions.append(f"Answer by the skill {skill.name}:\n{skill.text}")
    if skill.memory == "none":
        profile.memory.clear()
    if skill.tools is not None:
        wanted = skill.tools | KEPT
        profile.only = (
            set(wanted)
            if profile.only is None
            else _with_tools(wanted, registry) & _with_tools(frozenset(profile.only), registry)
        )


def _budget(profile: Profile, skill: Skill) -> None:
    if skill.memory != "archive":
        profile.recall_chars = 0
    elif profile.recall_chars and skill.recall_chars is not None:  # recall that is turned off stays off
        profile.recall_chars = skill.recall_chars


def _with_tools(names: frozenset[str], registry: Registry) -> set[str]:
    return {*names, *(tool.name for name in names if name in registry.packs for tool in registry.packs[name].tools)}
