from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from memory.section import Section
from tools.github import GitHubSettings


class Settings(Section):
    github: GitHubSettings
    git_url: str
    sandbox: bool
    test_command: str
    command_seconds: PositiveFloat
    answer_seconds: NonNegativeFloat
    budget: PositiveFloat
    steps: PositiveInt
