"""The live conversation, as the mod sends it at a compaction.

Its `rows` have all that was typed at a prompt, and no hook's text. Prompts typed in mid-turn,
built-in commands, skills' bodies and images' paths are only in the `api` form, as loose text.
"""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from itertools import takewhile

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import tables, text
from tokeneconomizer.claude import parts, prompts
from tokeneconomizer.claude.parts import Notice, Part, Reply, Said, Skill, Summary
from tokeneconomizer.claude.tool_result import ToolResult, content_text

_MOST_MESSAGES = 4_096  # that the host hands over
_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
_MID_TURN = f"{_OPEN}\nThe user sent a new message while you were working:\n"
# The host escapes a closing tag in every reminder but this one, so its own last lines end it.
_PASTE_OR_END = re.compile(
    rf"{parts.PASTE.pattern}|(?P<end>\n\nThis is how Claude Code surfaces [^\n]*\n{_CLOSE})", re.S
)
_BEFORE_A_SKILL = ("Tool loaded.", parts.SKILL_AGAIN)
_NOTIFICATION = re.compile(r"<task-notification>.*</task-notification>", re.S)
_IMAGE = re.compile(r"\[Image[^\]\n]*source: [^\n]*\]\s*")
_IMAGE_IN_MID_TURN = re.compile(rf"{_OPEN}\n(The attached images? \w+ also saved at .*\")", re.S)


def read(told: Json, own_errors: Collection[str] = ()) -> list[Part]:
    """The parts in order, but for the rows at the places that are `kept` in view.

    An MCP server can word an error as the user's refusal. `own_errors` has the ids of such calls.
    """
    rows, api, kept = tables(told.get("rows")), tables(told.get("api")), set(told.get("kept", ()))
    if len(api) >= _MOST_MESSAGES or len(rows) == _MOST_MESSAGES:
        raise Fault("conversation_cut", "Claude Code showed the mod only its latest messages")
    calls = _calls(rows, own_errors)
    loose = _loose_parts(rows, api, calls)
    # A notification that starts a turn is a row, and the API form has it inside a reminder.
    notified = {Notice(text(row.get("text")).strip()) for row in rows}
    found: list[Part] = []
    for place, row in enumerate(rows):
        if place not in kept:
            found += _parts_of(row, calls, rows[place - 1]["role"] if place else "")
            found += (p for p in loose[place] if not (isinstance(p, Notice) and p in notified))
    return found


def unsent_bytes(told: Json) -> int:
    """Of the results and the prompt that have come since the last reply."""
    since = takewhile(lambda row: row["role"] != "assistant", reversed(tables(told.get("rows"))))
    texts = (each.get("text") for row in since for each in (row, *tables(row.get("toolResults"))))
    return sum(size(text(each)) for each in texts)


def _calls(rows: list[Json], own_errors: Collection[str]) -> dict[str, ToolResult]:
    results = {r["tool_use_id"]: r for row in rows for r in tables(row.get("toolResults"))}
    calls = {}
    for use in (use for row in rows for use in tables(row.get("toolUses"))):
        name = use["tool_use_id"]
        result = results.get(name, {})
        content, failed = text(result.get("text")), bool(result.get("isError"))
        call = ToolResult(use.get("tool"), use.get("input"), content, failed, name)
        obstacle = parts.OWN_ERROR if name in own_errors else "" if result else parts.UNANSWERED
        calls[name] = call.but(obstacle=obstacle)
    return calls


def _parts_of(row: Json, calls: dict[str, ToolResult], role_before: str) -> Iterator[Part]:
    said = text(row.get("text"))
    if row["role"] == "assistant":
        if said.strip():
            yield Reply(said)
        yield from (calls[use["tool_use_id"]] for use in tables(row.get("toolUses")))
    elif results := tables(row.get("toolResults")):
        for result in results:
            unknown = ToolResult("", {}, text(result.get("text")), bool(result.get("isError")))
            beside = said if result is results[-1] else ""
            yield from parts.said_in(calls.get(result["tool_use_id"], unknown), beside)
    elif (opening := parts.SUMMARY_OPENING.match(said)) and _is_hosts(opening, role_before):
        yield Summary(said[opening.end() :])
    elif said.startswith(parts.STOPPED_BY_HOOK) and role_before == "user":  # in a reply's place
        yield Notice(said)
    else:
        yield from parts.of_user_text(said)


def _is_hosts(opening: re.Match[str], role_before: str) -> bool:
    """A prompt can begin alike. An older host's summary has no list of tools, and is first."""
    return bool(opening["tools"]) or (not role_before and "ran out of context. The " in opening[0])


def _loose_parts(
    rows: list[Json], api: list[Json], calls: dict[str, ToolResult]
) -> defaultdict[int, list[Part]]:
    """What only the API form has, by the place of the row that it follows."""
    places = _Places(rows)
    found: defaultdict[int, list[Part]] = defaultdict(list)
    for message in api:
        skills: deque[str] = deque()  # whose bodies are yet to come
        for block in tables(message.get("content")):
            said, name = text(block.get("text")), block.get("tool_use_id") or block.get("id")
            if message["role"] == "assistant":
                places.reach("assistant", name or said)
            elif name:
                places.reach("user", name)
                call = calls.get(name)
                if call and call.tool == "Skill" and call.text.startswith("Launching skill"):
                    skills.append(text(call.arguments.get("skill")))
                found[places.latest] += _after_result(content_text(block.get("content")), call)
            elif places.reach("user", said):
                if said.startswith("<command-message>"):
                    skills.append((prompts.command_in(said) or "").partition(" ")[0])
            elif said.lstrip().startswith(_OPEN):
                found[places.latest] += _in_reminders(said)
            elif _IMAGE.fullmatch(said):
                found[places.latest].append(Said(said.strip(), parts.IMAGE))
            elif skills and said.strip() and not said.startswith(_BEFORE_A_SKILL):
                name = skills.popleft().lstrip("/")
                is_pointer = said.startswith(parts.SKILL_POINTER)
                found[places.latest].append(Notice(said) if is_pointer else Skill(said, name))
            elif said.startswith("<command-name>"):
                found[places.latest] += parts.of_user_text(said)
    return found


class _Places:
    """Follows the rows while the API form is read. That has the same texts and ids, in order."""

    def __init__(self, rows: list[Json]) -> None:
        self.latest = 0
        self._ahead: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
        for place, row in enumerate(rows):
            calls = tables(row.get("toolUses")) + tables(row.get("toolResults"))
            for key in (text(row.get("text")).strip(), *(call["tool_use_id"] for call in calls)):
                self._ahead[row["role"], key].append(place)

    def reach(self, role: str, key: str) -> bool:
        """Whether a row has this text or id."""
        if not (key.strip() and (places := self._ahead.get((role, key.strip())))):
            return False
        self.latest = max(self.latest, places.popleft())
        return True


def _after_result(sent: str, call: ToolResult | None) -> Iterator[Part]:
    """The host appends reminders to a result. Those that the tool itself printed come first."""
    own = (call.text if call else sent).count(_OPEN)
    pieces = sent.split(_OPEN, own + 1)
    return _in_reminders(_OPEN + pieces[-1] if len(pieces) > own + 1 else "")


def _in_reminders(sent: str) -> Iterator[Part]:
    at = sent.find(_OPEN)
    while at >= 0:
        if sent.startswith(_MID_TURN, at):
            start = at + len(_MID_TURN)
            ending = next((m for m in _PASTE_OR_END.finditer(sent, start) if m["end"]), None)
            if not ending:
                raise Fault("host_changed", "a prompt typed in mid-turn has an unknown form")
            yield Said(sent[start : ending.start()], parts.MID_TURN)
            end = ending.end()
        else:
            if (end := sent.find(_CLOSE, at)) < 0:
                return
            if notification := _NOTIFICATION.search(sent, at, end):
                yield Notice(notification[0])
            elif image := _IMAGE_IN_MID_TURN.match(sent, at, end):
                yield Said(image[1], parts.IMAGE)
        at = sent.find(_OPEN, end)
