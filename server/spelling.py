"""Finds variables that were meant for Famulus and do nothing. Most variables are other programs', so it is strict."""

from difflib import get_close_matches
from pathlib import Path

from server import variables
from server.config import Config
from server.variables import ENVIRONMENT

UNLISTED = {"FAMULUS_HOME", "FAMULUS_ENV_FILE"}  # they say where the settings are
DISTINCTIVE = 6  # a shorter first word is one letter from some other program's: SMTP and SFTP, EMAIL and GMAIL
NOT_READ = {  # other assistants have these
    "BABYAGI_API_AUTH": "the API token is always needed, and `famulus token` prints it",
    "OWNER_ID": "a home has one owner, whom OWNER_NAME, OWNER_EMAIL and TELEGRAM_OWNER_ID name",
    "TELEGRAM_CODE": "`/pair member NAME` makes a code for each person",
    "MOLTBOOK_API_KEY": "there is no Moltbook integration",
    "LLM_API_KEY": "use the provider's own variable, such as OPENAI_API_KEY",
    "APFEL_TRANSLATE_UNSUPPORTED_LANGUAGE": "when the command fails, the fast model writes the summary",
    "DATABASE_PATH": "use FAMULUS_HOME, or FAMULUS_DATABASE_URL for PostgreSQL",
    "ENV": "no mode lets strangers in on Telegram; `/pair member NAME` admits someone",
    "SKIP_SYSTEMD": "only `famulus service install` writes a unit",
}


def known_variables(config: Config) -> set[str]:
    return config.mentioned | UNLISTED | {name for setting in config.settings.values() for name in setting.names}


def unread(config: Config) -> list[str]:
    known, found = known_variables(config), []
    for name, (_, origin) in config.variables.items():
        if name in NOT_READ and name not in known and (name, origin) != ("ENV", ENVIRONMENT):  # which is the shell's
            found.append(f"{name} in {origin} is not read: {NOT_READ[name]}.")
    here = Path(".env")
    if missed := sorted(known & variables.read_env_file(here, lambda fault: None).keys() - config.variables.keys()):
        fix = f"if that is for Famulus, move it to {config.home / '.env'}, or name the file in FAMULUS_ENV_FILE"
        found.append(f"{here.absolute()} sets {missed[0]}, but is not read; {fix}.")
    return found


def misspellings(config: Config) -> list[str]:
    known = known_variables(config)
    unset = sorted(known - config.variables.keys())
    found = []
    for name, (_, origin) in config.variables.items():
        if name not in known and (meant := _meant(name.upper(), unset, in_file=origin != ENVIRONMENT)):
            found.append(f"{name} in {origin} is not a setting; did you mean {meant}?")
    choices = {
        ("models", "provider"): config.tree("models", "providers"),
        ("owner", "preferred_channel"): config.tree("channels"),
    }
    for key, names in choices.items():  # these take other names too, so a near miss is only a warning
        typed = str((setting := config.settings[key]).value).lower()
        if typed.replace("_", "") not in names and (near := get_close_matches(typed, names, 1, 0.8)):
            found.append(f"{setting.origin} is {typed!r}; did you mean {near[0]}?")
    return found


def _meant(name: str, known: list[str], *, in_file: bool) -> str | None:
    typed = name.split("_")
    for candidate in known:
        words = candidate.split("_")
        if "".join(typed) == "".join(words) or _one_word_slipped(typed, words):
            return candidate
        if in_file and len(words) == 3 and typed == words[::2]:  # TELEGRAM_TOKEN, OPENAI_KEY
            return candidate
    if typed[0] == "FAMULUS":
        unprefixed = name.removeprefix("FAMULUS_")
        return unprefixed if unprefixed in known else next(iter(get_close_matches(name, known, 1, 0.85)), None)
    return None


def _one_word_slipped(typed: list[str], words: list[str]) -> bool:
    if len(typed) != len(words):
        return False
    wrong = [place for place in range(len(words)) if typed[place] != words[place]]
    if len(wrong) != 1:
        return False
    one, other = typed[wrong[0]], words[wrong[0]]
    if wrong == [0] and len(other) < DISTINCTIVE:
        return len(other) > 3 and sorted(one) == sorted(other)
    # Taking one letter from either, or from both, covers a letter dropped, added, changed or swapped.
    return bool(_less_a_letter(one) & _less_a_letter(other))


def _less_a_letter(word: str) -> set[str]:
    return {word, *(word[:place] + word[place + 1 :] for place in range(len(word)))}
