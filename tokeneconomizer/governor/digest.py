"""What a digest holds: every word of the user's, and as much of the rest as its budget allows."""

import html
import re
from collections.abc import Iterable, Iterator

from tokeneconomizer.base.values import tables, text
from tokeneconomizer.claude import parts
from tokeneconomizer.claude.parts import Notice, Part, Reply, Said, Skill, Summary
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.governor import call_lines, digest_format
from tokeneconomizer.governor.digest_format import (
    CALLS,
    EARLIER_SUMMARY,
    NOTICE,
    OUTPUT,
    PLAN,
    REPLY,
    REPORT,
    SKILL,
    TASKS,
    USER,
    Entry,
    ends,
    inert,
    plain,
    quoted,
)

PASTE_BYTES = 6_000  # a longer one is cut to its ends
_MOST_BYTES = {REPLY: 12_000, REPORT: 2_800, NOTICE: 1_000}
_MOST_BYTES |= {PLAN: 16_000, SKILL: 16_000, EARLIER_SUMMARY: 16_000}
_TASKS_CHARS = 2_000
_HOW = {
    parts.MID_TURN: 'typed="in mid-turn"',
    parts.COMMAND: 'typed="a command"',
    parts.IMAGE: 'attached="an image"',
    parts.ANSWER: 'answering="your questions"',
}
_TASK = re.compile(rf"^{re.escape(OUTPUT)}(#\S+) \((\w+)\) (.*)$", re.M)


def entries(conversation: Iterable[Part]) -> list[Entry]:
    """All that could be kept, in order. Of the tasks and of each skill, only the latest."""
    found: list[Entry] = []
    repeating = range(0)  # the places of the entries of a digest that repeats other messages
    tasks: dict[str, tuple[str, str]] = {}  # by number: the status and the subject
    for part in conversation:
        start = len(found)
        found += _entries_of(part)
        if isinstance(part, Summary):
            repeating = range(start, len(found)) if digest_format.repeats(part.text) else repeating
            listed = "\n".join(entry.text for entry in found[start:] if entry.kind == TASKS)
            tasks |= {number: (status, what) for number, status, what in _TASK.findall(listed)}
        elif isinstance(part, ToolResult) and not part.failed:
            _follow_tasks(tasks, part)
    latest = {entry.attribute("name"): at for at, entry in enumerate(found) if entry.kind == SKILL}
    outdated = {at for at, entry in enumerate(found) if entry.kind in (TASKS, SKILL)}
    left_out = (outdated - {*latest.values()}) | _said_twice(found, repeating)
    return [entry for at, entry in enumerate(found) if at not in left_out] + _open_tasks(tasks)


def _said_twice(found: list[Entry], repeating: range) -> set[int]:
    """Its first words repeat the messages before it, if any. Else its last repeat those after."""
    said = [at for at, entry in enumerate(found) if entry.kind == USER]
    own = [at for at in said if at in repeating]
    if before := [at for at in said if at < repeating.start]:
        return {at for at, other in zip(own, before, strict=False) if found[at] == found[other]}
    after = [found[at] for at in said if at >= repeating.stop]
    tails = (own[start:] for start in range(len(own)))
    return set(
        next((tail for tail in tails if [found[at] for at in tail] == after[: len(tail)]), ())
    )


def _open_tasks(tasks: dict[str, tuple[str, str]]) -> list[Entry]:
    """Each has its line, however many there are."""
    still_open = {n: task for n, task in tasks.items() if task[0] not in ("completed", "deleted")}
    room = max(_TASKS_CHARS // max(len(still_open), 1), 40)
    lines = [
        f"{n} ({state}) {' '.join(what.split())[:room]}" for n, (state, what) in still_open.items()
    ]
    return [Entry(TASKS, quoted("\n".join(lines)), 'are="open"')] if lines else []


def _entries_of(part: Part) -> Iterator[Entry]:
    match part:
        case Said():
            yield _said(part)
        case Reply():
            yield _entry(REPLY, inert(part.text), source=part.text)
        case Skill():
            yield _entry(SKILL, inert(part.text.strip()), f'name="{plain(part.name)}"', part.text)
        case Notice():
            yield _notice(part.text)
        case Summary():
            yield from digest_format.read(part.text)
            if summary := digest_format.summary_in(part.text):
                shown = inert(summary.partition(parts.SUMMARY_ENDING)[0])
                yield _entry(EARLIER_SUMMARY, shown, 'by="a model"', summary)
        case ToolResult():
            yield from _call(part)


def _entry(kind: str, shown: str, label: str = "", source: str = "", call: str = "") -> Entry:
    """`shown` stands for the text `source`, or for the result of `call`.

    A later fold may cut it, so the label has the id to recall it by, unless `shown` gives that.
    """
    recall_id = parts.call_id(call) or parts.text_id(source or shown)
    if recall_id != parts.text_id(shown):
        label = f'{label} id="{recall_id}"'.strip()
    return Entry(kind, ends(shown, _MOST_BYTES[kind], recall_id, first_share(kind)), label)


def first_share(kind: str) -> float:
    """Of a text that is cut. A reply ends in its question, and others begin with their aim."""
    return 0.35 if kind == REPLY else 0.8


def _said(said: Said) -> Entry:
    label = _HOW.get(said.how, "")
    if said.call and not label:
        label = f'{said.how}="{plain(said.call.tool)} {parts.call_id(said.call.id)}"'
    return Entry(USER, parts.PASTE.sub(_paste, said.text), label)


def _paste(paste: re.Match[str]) -> str:
    opening, _, pasted, closing = paste.groups()
    return opening + ends(inert(pasted), PASTE_BYTES, parts.text_id(pasted), 0.6) + closing


def _notice(sent: str) -> Entry:
    if sent.lstrip().startswith("<task-notification>"):
        told = re.findall(r"<(summary|result|event)>(.*?)</\1>", sent, re.S)
        shown = html.unescape("\n".join(words for _, words in told)) or sent
        return _entry(REPORT if len(told) > 1 else NOTICE, quoted(shown), source=sent)
    is_report = re.match(r"\s*<(teammate|agent|cross-session)-message|Another Claude", sent)
    return _entry(REPORT if is_report else NOTICE, quoted(sent), source=sent)


def _call(call: ToolResult) -> Iterator[Entry]:
    is_report = call.tool in ("Agent", "Task", "TaskOutput", "Workflow") and not call.failed
    is_plan = call.tool == "ExitPlanMode" and bool(call.text) and not call.failed
    is_told = is_report or is_plan or any(parts.said_in(call, ""))
    yield Entry(CALLS, call_lines.whole(call, with_output=not is_told))
    if is_report and call.text and not call.text.startswith("Async agent launched"):
        yield _entry(REPORT, quoted(call.text), call=call.id)
    if is_plan:  # the result has the plan as the user left it
        approved = re.split(r"## Approved Plan[^\n]*\n", call.text, maxsplit=1)[1:]
        if plan := "".join(approved) or text(call.arguments.get("plan")):
            yield _entry(PLAN, inert(plan), 'approved="by the user"', call=call.id)


def _follow_tasks(tasks: dict[str, tuple[str, str]], call: ToolResult) -> None:
    given = call.arguments
    if call.tool == "TodoWrite":
        tasks.clear()
        for number, todo in enumerate(tables(given.get("todos")), 1):
            tasks[f"#{number}"] = plain(text(todo.get("status"))), text(todo.get("content"))
    elif call.tool == "TaskCreate" and (created := re.match(r"Task (#\w+)", call.text)):
        tasks[created[1]] = "pending", text(given.get("subject"))
    elif call.tool == "TaskUpdate" and (known := tasks.get(key := f"#{given.get('taskId')}")):
        status, subject = plain(text(given.get("status"))), text(given.get("subject"))
        tasks[key] = status or known[0], subject or known[1]
