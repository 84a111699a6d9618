"""A generated source of each kind that `famulus import` reads, each of about 200 messages or 100 notes."""

import json

from imports import prose, write_export, write_vault

CONVERSATIONS, TURNS = 20, 5


def turns():
    return [turn for _ in range(TURNS) for turn in (("user", prose(30)), ("assistant", prose(200)))]


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, records)))


def write_claude(folder):
    chats = [
        {"uuid": str(number), "chat_messages": [{"sender": role, "text": text} for role, text in turns()]}
        for number in range(CONVERSATIONS)
    ]
    write_lines(folder / "conversations.json", [chats])


def write_chat(folder):
    numbered = ((number, *turn) for number in range(CONVERSATIONS) for turn in turns())
    write_lines(folder / "chat.jsonl", [{"conversation": n, "role": role, "text": text} for n, role, text in numbered])


def write_openclaw(folder):
    write_lines(folder / "openclaw.json", [{}])
    for number in range(CONVERSATIONS):
        said = [{"type": "message", "message": {"role": role, "content": text}} for role, text in turns()]
        write_lines(folder / f"agents/main/sessions/{number}.jsonl", [{"type": "session", "id": number}, *said])


SOURCES = {
    "chatgpt": lambda folder: write_export(folder / "conversations.json", 2.5),
    "claude": write_claude,
    "chat": write_chat,
    "openclaw": write_openclaw,
    "obsidian": lambda folder: write_vault(folder, 100),
    "memories": lambda folder: write_vault(folder, 100),
}
