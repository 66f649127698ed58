"""Finds again what was folded or summarised, for the model's tool and for `te recall` alike."""

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tokeneconomizer.base.text import plural, size
from tokeneconomizer.base.values import number
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import parts, tools
from tokeneconomizer.claude.parts import Notice, Part, Reply, Said, Summary
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import history, latest
from tokeneconomizer.governor import call_lines, digest_format
from tokeneconomizer.governor.digest_format import INPUT, quoted

TOOL = {
    "name": "recall",
    "description": "Returns what was folded or summarised out of this conversation: tool calls "
    "with their results, replies and pastes. Give an id from the record, or words to search for.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "query": {"type": "string"},
            "page": {"type": "integer"},
        },
    },
    "isDeferred": False,
    "isReadOnly": True,
    "isConcurrencySafe": True,
}
NOTHING_FOLDED = "Nothing has been folded or summarised in this conversation."
_PAGE_CHARS, _PAGE_HITS, _HIT_LINES, _LINE_CHARS, _MOST_WORDS = 12_000, 8, 3, 240, 12
_WRITING_SECONDS = 1.0  # the host writes its transcript a little after the fact
_TITLES = {Said: "the user said", Reply: "Claude replied", Notice: "not from the user"}


class Found(NamedTuple):
    text: str
    hits: int = 0


class _Item(NamedTuple):
    part: Part
    given: str  # a call's input
    text: str

    @property
    def id(self) -> str:
        if isinstance(self.part, ToolResult):
            return parts.call_id(self.part.id)
        return parts.text_id(self.text)

    @property
    def heading(self) -> str:
        if isinstance(self.part, ToolResult):
            return call_lines.line(self.part)
        return f"[{self.id}] {_TITLES.get(type(self.part), 'a summary by a model')}"


def find(transcript: str, wanted: str, query: str, page: int = 1, from_call: str = "") -> Found:
    """By the id `wanted`, by the words of `query`, or by those words within that one item."""
    wanted, words = parts.call_id(wanted), [*dict.fromkeys(query.lower().split())][:_MOST_WORDS]
    words = [word.strip("\"'`") or word for word in words]
    if not (wanted or words):
        return Found("Give an id, or words to search for.")
    walk = history.Walk(digest_format.session_in, from_call)
    items = (item for part in walk.parts(transcript) if walk.is_folded for item in _items(part))
    if not wanted:
        found = _search(items, words, page)
    elif item := next((named for each in items for named in _named(each, wanted)), None):
        found = _show(item, words, page)
    else:
        found = Found(f"Nothing that was folded has the id {wanted}.")
    if not (found.hits or walk.has_compacted):
        return Found(NOTHING_FOLDED)
    gone = "\nThe transcript of an earlier part of this conversation is no longer on disk."
    return found._replace(text=found.text + gone * walk.lacks_start)


def _items(part: Part) -> Iterator[_Item]:
    if isinstance(part, ToolResult):
        if not tools.is_recall(part.tool):
            given = "\n".join(f"{key}: {value}" for key, value in part.arguments.items())
            yield _Item(part, given, part.text)
    elif isinstance(part, Summary):
        yield _Item(part, "", digest_format.summary_in(part.text))
    else:
        yield _Item(part, "", part.text)


def _named(item: _Item, wanted: str) -> Iterator[_Item]:
    if item.id == wanted:
        yield item
    elif isinstance(item.part, Said):
        pastes = (paste[3] for paste in parts.PASTE.finditer(item.text))
        yield from (_Item(Notice(p), "", p) for p in pastes if parts.text_id(p) == wanted)


def _show(item: _Item, words: list[str], page: int) -> Found:
    given, text = item.given, item.text
    if words:
        given, text = ("\n".join(_lines_with(each, words)) for each in (given, text))
    # Cut before it is quoted, so that every page starts with a quoted line.
    pages = max(-(-(len(given) + len(text)) // _PAGE_CHARS), 1)
    start, end = (page - 1) * _PAGE_CHARS, page * _PAGE_CHARS
    shown = [
        quoted(given[start:end], INPUT),
        quoted(text[max(start - len(given), 0) : max(end - len(given), 0)]),
    ]
    none = "No line of it has those words." * bool(words and not (given or text))
    lines = [item.heading, *shown, none, _paging(page, pages)]
    return Found("\n".join(filter(None, lines)), 1)


def _search(items: Iterator[_Item], words: list[str], page: int) -> Found:
    """Those with the most of the words: first where they stand together, and then the latest."""
    phrase, counts = " ".join(words), Counter[int]()
    best: list[tuple[int, bool, int, str]] = []
    for age, item in enumerate(items):
        whole = f"{item.given}\n{item.text}".lower()
        if not (matched := sum(word in whole for word in words)):
            continue
        counts[matched] += 1
        rank = matched, phrase in whole, -age
        if len(best) < page * _PAGE_HITS:
            heapq.heappush(best, (*rank, _excerpt(item, words)))
        elif rank > best[0][:3]:
            heapq.heapreplace(best, (*rank, _excerpt(item, words)))
    if not counts:
        return Found("Nothing that was folded has any of those words.")
    most = max(counts)
    shown = [hit[3] for hit in sorted(best, reverse=True) if hit[0] == most]
    have = "the words" if most == len(words) else f"{most} of the {len(words)} words"
    lines = [f"{plural(counts[most], 'item')} with {have}. Recall one by its id to see it whole."]
    lines += shown[(page - 1) * _PAGE_HITS :]
    lines.append(_paging(page, -(-counts[most] // _PAGE_HITS)))
    return Found("\n".join(filter(None, lines)), counts[most])


def _excerpt(item: _Item, words: list[str]) -> str:
    def best(text: str) -> str:
        lines = _lines_with(text, words)
        ranks = [(-sum(w in line.lower() for w in words), at) for at, line in enumerate(lines)]
        return "\n".join(lines[at] for at in sorted(at for _, at in sorted(ranks)[:_HIT_LINES]))

    shown = quoted(best(item.text)) or quoted(best(item.given), INPUT)
    return f"{item.heading}\n{shown}"


def _lines_with(text: str, words: list[str]) -> list[str]:
    """Of a long line, the part around the longest of the words."""
    found, longest_first = [], sorted(words, key=len, reverse=True)
    for line in text.splitlines():
        lower = line.lower()
        if word := next((word for word in longest_first if word in lower), ""):
            start = max(min(lower.find(word) - _LINE_CHARS // 3, len(line) - _LINE_CHARS), 0)
            end = start + _LINE_CHARS
            found.append("…" * bool(start) + line[start:end] + "…" * (end < len(line)))
    return found


def _paging(page: int, pages: int) -> str:
    if page > pages:
        return f"There is no page {page}: the last is {pages}."
    more = f" Ask for page {page + 1} to go on." * (page < pages)
    return f"Page {page} of {pages}.{more}" * (pages > 1)


def usage(found: Found, wanted: str) -> dict[str, object]:
    """The fields of the ledger's record. It holds neither the words nor what was found."""
    return {
        "asked": "id" if wanted else "query",
        "hits": found.hits,
        "sent_bytes": size(found.text),
    }


def answer(call: HookCall) -> None:
    """The model's tool. Of the agents, only a fork of a folded conversation shares its past."""
    event = call.event
    given = event.tool_input
    wanted, query = (str(given.get(name) or "") for name in ("id", "query"))
    page = max(int(number(given.get("page")) or 1), 1)
    opening = parts.SUMMARY_OPENING.match(event.text("first_message"))
    found = Found(NOTHING_FOLDED)
    if opening or not event.agent:
        is_written = not event.agent and _wait_for(event.transcript, event.tool_use_id)
        found = find(event.transcript, wanted, query, page, event.tool_use_id * is_written)
    call.record("recall", by="model", tool_use_id=event.tool_use_id, **usage(found, wanted))
    call.send({"text": found.text})


def _wait_for(transcript: str, tool_use_id: str) -> bool:
    """Until the transcript has this call, and so the fold before it."""
    give_up = time.monotonic() + _WRITING_SECONDS
    while not latest.has_call(transcript, tool_use_id):
        if time.monotonic() > give_up:
            return False
        time.sleep(0.02)
    return True
