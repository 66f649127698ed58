"""What a session goes on from after /clear. It quotes the latest of each kind, and judges nothing.

An earlier message or run is never told without the later ones, which may have overturned it.
"""

import os
from collections.abc import Callable, Iterable

from tokeneconomizer.base.text import size
from tokeneconomizer.claude import parts
from tokeneconomizer.claude.parts import Part, Said
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.governor import call_lines
from tokeneconomizer.governor.digest_format import inert, quoted
from tokeneconomizer.output.terminal import is_alarming

MOST_BYTES = 1_250  # 500 tokens, even of text as dense as paths and code
_MESSAGES_BYTES, _FILES_BYTES, _COMMANDS_BYTES, _LEAST_BYTES = 280, 110, 200, 60


def write(newest_first: Iterable[Part], project: str, held: str, save: Callable[[str], str]) -> str:
    """`save` puts a text that does not fit into a file, and gives its path."""
    messages, commands, files = list[str](), list[str](), dict[str, None]()
    for part in newest_first:
        if isinstance(part, Said):
            messages.append(_message(part))
        elif isinstance(part, ToolResult) and part.is_edit and part.text:
            files[part.file.removeprefix(os.path.join(project, ""))] = None
        elif isinstance(part, ToolResult) and part.command and len(commands) < 10:
            line, *output = call_lines.brief(call_lines.whole(part)).split("\n")
            shown = [each for each in output if is_alarming(each)][:1] or output[-1:]
            commands.append("\n".join([f"$ {line.split(' ', 2)[2]}", *shown]))
    lines = ["tokeneconomizer: handoff from before /clear."]
    short = [" ".join(parts.PASTE.sub("[a paste]", each).split()) for each in messages]
    if said := _latest(short, _MESSAGES_BYTES):
        heading = "The user's messages, oldest first:"
        if said != short[::-1]:
            path = save("\n\n".join(reversed(messages)))
            heading = f"Before you act, read all the user's messages in {path}. The latest:"
        lines += [heading, *said]
    if changed := _latest([quoted(" ".join(name.split()), "") for name in files], _FILES_BYTES):
        more = f" and {len(files) - len(changed)} more" if len(changed) < len(files) else ""
        lines.append(f"Files changed: {', '.join(reversed(changed))}{more}")
    if ran := _latest(commands, _COMMANDS_BYTES):
        lines += ["The last commands, with | before output:", *ran]
    head = "\n".join([*lines, "The user's held prompt, not yet answered"])
    if size(whole := f"{head}: {held}") <= MOST_BYTES:
        return whole
    head += f" (whole in {save(held)}): "
    return head + _cut(held, max(MOST_BYTES - size(head), _LEAST_BYTES))


def _message(said: Said) -> str:
    about = f"({said.how} {said.call.tool}) " if said.call and said.how != parts.ANSWER else ""
    return f"- {about}{inert(said.text)}"


def _latest(newest_first: list[str], room: int) -> list[str]:
    """As many as fit, oldest first. Only the latest is ever cut."""
    kept: list[str] = []
    for text in newest_first:
        if size(text) > room:
            return kept or [_cut(text, room)]
        kept.insert(0, text)
        room -= size(text) + 2
    return kept


def _cut(text: str, room: int) -> str:
    """Both ends stay, since a request often follows what it is about."""
    data, end = text.encode(errors="replace"), room // 4
    start = data[: room - end - 7].decode(errors="ignore")
    return f"{start} [cut] {data[-end:].decode(errors='ignore')}"
