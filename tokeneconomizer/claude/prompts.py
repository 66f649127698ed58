"""What the host puts in a prompt's place, or around it."""

_INJECTED_OPENINGS = (
    "[request interrupted",
    "[system",
    "[scheduled",
    "[automated",
    "[tool ",
    "[your previous response",
    "this session is being continued",
    "this session continues",
    "this conversation is being continued",
    "caveat: the messages below",
    "base directory for this skill",
    "continue from where you left off.",
    "please continue the conversation from where we left",
    "your task is to create a detailed summary of the conversation",
    "stop hook feedback",
    "operation stopped by hook",
    "the user doesn't want to proceed with this tool use",
    "another claude session sent a message",
    "api error:",
)
PASTE_TAG = "<pasted_content"  # the host wraps a long paste in it
_PLAIN_TAGS = ("tick", "system", "channel", "event", "notification", "reminder")


def as_typed(prompt: str) -> str:
    """Without the lines that the host puts around pasted text."""
    tags = (PASTE_TAG, "</" + PASTE_TAG[1:])
    return "\n".join(line for line in prompt.split("\n") if not line.startswith(tags)).strip("\n")


def from_first_word(prompt: str) -> str:
    """Without leading space, and without the byte order mark that a piped file can bring along."""
    return prompt.lstrip().lstrip("\ufeff")


def is_injected(prompt: str) -> bool:
    """Whether the host wrote this text, and not the user."""
    text = from_first_word(prompt)
    if not text.startswith("<"):
        opening = text[:80].lower()
        return opening.startswith(_INJECTED_OPENINGS) or " hook feedback:" in opening[:40]
    if text.startswith(PASTE_TAG):
        return False
    name = (text[1:80].replace(">", " ").split() or [""])[0]
    # The host's tags are compound names, which no HTML element has, and it closes them.
    compound = ("-" in name or "_" in name) and name.replace("-", "").replace("_", "").isalpha()
    if not (compound or name in _PLAIN_TAGS):
        return False
    _, closed, after = text.rpartition(f"</{name}>")
    if name.startswith("ide_") and closed:
        # An editor puts the open file or the selection before what the user typed.
        return not after.strip() or after.rstrip().endswith(">")
    return bool(closed) or name.startswith(("system", "task-", "command-", "local-", "bash-"))


def is_in_hosts_tag(prompt: str) -> bool:
    """A front end can send its own text as a prompt. A user's tags are more like <my_task>."""
    name = prompt.lstrip()[:80].replace(">", " ").partition(" ")[0]
    is_hosts_name = "-" in name or name.startswith(("<ide_", "<system")) or name[1:] in _PLAIN_TAGS
    return name.startswith("<") and is_hosts_name and is_injected(prompt)


def command_in(text: str) -> str | None:
    """The slash command as it was typed, where the text is the host's record of one."""
    name = _inside("command-name", text) if text.startswith("<command-") else ""
    return f"/{name.lstrip('/')} {_inside('command-args', text)}".strip() if name else None


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]
