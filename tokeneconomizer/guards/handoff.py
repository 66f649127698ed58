"""What a session goes on from after /clear. It quotes the latest of each kind, and judges nothing.

An earlier message or run is never told without the later ones, which may have overturned it.
"""

import os
from collections.abc import Iterable

from tokeneconomizer.base.text import plural, size
from tokeneconomizer.claude import parts
from tokeneconomizer.claude.parts import Part, Said
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.governor import call_lines
from tokeneconomizer.governor.digest_format import inert, quoted

MOST_BYTES = 1_250  # 500 tokens, even of text as dense as paths and code
_MESSAGES_BYTES, _FILES_BYTES, _COMMANDS_BYTES, _LEAST_BYTES = 360, 130, 200, 80


def write(newest_first: Iterable[Part], project: str, held: str, path: str) -> tuple[str, bool]:
    """The handoff, and whether it names the path because the held prompt did not fit."""
    messages, commands, files = list[str](), list[str](), dict[str, None]()
    for part in newest_first:
        if isinstance(part, Said) and part.how != parts.IMAGE:
            messages.append(_message(part))
        elif isinstance(part, ToolResult) and part.is_edit and part.text:
            files[part.file.removeprefix(os.path.join(project, ""))] = None
        elif isinstance(part, ToolResult) and part.command and len(commands) < 10:
            listed = call_lines.brief(call_lines.whole(part)).split("\n")
            commands.append("\n".join([f"$ {listed[0].split(' ', 2)[2]}", *listed[1:][-1:]]))
    lines = ["tokeneconomizer: handoff from before /clear."]
    if said := _latest(messages, _MESSAGES_BYTES):
        left_out = len(messages) - len(said)
        more = f", without {plural(left_out, 'earlier one')}" * bool(left_out)
        lines += [f"The user's messages, oldest first{more}:", *said]
    if changed := _latest([quoted(" ".join(name.split()), "") for name in files], _FILES_BYTES):
        more = f" and {len(files) - len(changed)} more" * (len(changed) < len(files))
        lines.append(f"Files changed: {', '.join(reversed(changed))}{more}")
    if ran := _latest(commands, _COMMANDS_BYTES):
        lines += ["The last commands, with | before output:", *ran]
    head = "\n".join([*lines, "The user's held prompt, not yet answered"])
    if size(whole := f"{head}: {held}") <= MOST_BYTES:
        return whole, False
    head += f" (whole in {path}): "
    return head + _cut(held, max(MOST_BYTES - size(head), _LEAST_BYTES)), True


def _message(said: Said) -> str:
    about = f"({said.how} {said.call.tool}) " if said.call and said.how != parts.ANSWER else ""
    return f"- {about}{inert(' '.join(parts.PASTE.sub('[a paste]', said.text).split()))}"


def _latest(newest_first: list[str], room: int) -> list[str]:
    """As many as fit, oldest first. The oldest of them may be cut."""
    kept: list[str] = []
    for text in newest_first:
        if size(text) > room:
            return [_cut(text, room)] * (room >= _LEAST_BYTES) + kept
        kept.insert(0, text)
        room -= size(text) + 2
    return kept


def _cut(text: str, room: int) -> str:
    """Both ends stay, since a request often follows what it is about."""
    data, end = text.encode(errors="replace"), room // 4
    start = data[: room - end - 7].decode(errors="ignore")
    return f"{start} [cut] {data[-end:].decode(errors='ignore')}"
