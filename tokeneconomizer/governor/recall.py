"""Finds again what was folded or summarised, for the model's tool and for `te recall` alike."""

import time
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
from tokeneconomizer.governor.digest_format import INPUT, as_data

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
_MOST_HITS = 200
_PASTED = "pasted"
_NOT_FOR_AGENTS = "Recall answers no agent. Read the file or run the command again."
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
        if isinstance(self.part, Said) and self.part.call:
            return parts.call_id(self.part.call.id)
        return parts.text_id(self.text)

    @property
    def heading(self) -> str:
        if isinstance(self.part, ToolResult):
            return call_lines.line(self.part)
        if isinstance(self.part, Said) and self.part.how == _PASTED:
            return f"[{self.id}] the user pasted"
        return f"[{self.id}] {_TITLES.get(type(self.part), 'a summary by a model')}"


def find(transcript: str, wanted: str, query: str, page: int = 1, from_call: str = "") -> Found:
    """By the id `wanted`, by the words of `query`, or by those words within that one item."""
    wanted, words = parts.call_id(wanted), [*dict.fromkeys(query.lower().split())][:_MOST_WORDS]
    words = [word.strip("\"'`") or word for word in words]
    if not (wanted or words):
        return Found("Give an id, or words to search for.")
    search = _Search(words, page)

    def is_wanted(call: str) -> bool:
        if not wanted:
            return search.may_count(call)
        # What the user said in a call's dialog is shown with that call, under its id.
        return parts.call_id(call[: call.index("\n")]) == wanted

    walk = history.Walk(digest_format.session_in, from_call, is_wanted)
    items = (item for part in walk.parts(transcript) if walk.is_folded for item in _items(part))
    if not wanted:
        found = search.run(items)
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
            yield _Item(part, history.as_text(part.arguments), part.text)
    elif isinstance(part, Summary):
        yield _Item(part, "", digest_format.summary_in(part.text))
    else:
        yield _Item(part, "", part.text)


def _named(item: _Item, wanted: str) -> Iterator[_Item]:
    if item.id == wanted and not (isinstance(item.part, Said) and item.part.call):
        yield item
    elif isinstance(item.part, Said):
        pastes = (paste[3] for paste in parts.PASTE.finditer(item.text))
        yield from (_Item(Said(p, _PASTED), "", p) for p in pastes if parts.text_id(p) == wanted)


def _show(item: _Item, words: list[str], page: int) -> Found:
    given, text = item.given, item.text
    if words:
        given, text = ("\n".join(_lines_with(each, words)) for each in (given, text))
    # Cut before it is quoted, so that every page starts with a quoted line.
    pages = max(-(-(len(given) + len(text)) // _PAGE_CHARS), 1)
    start, end = (page - 1) * _PAGE_CHARS, page * _PAGE_CHARS
    shown = [
        as_data(given[start:end], INPUT),
        as_data(text[max(start - len(given), 0) : max(end - len(given), 0)]),
    ]
    none = "No line of it has those words." * bool(words and not (given or text))
    lines = [item.heading, *shown, none, _paging(page, pages)]
    return Found("\n".join(filter(None, lines)), 1)


class _Search:
    """Finds the items with the most of the words: where they stand together, then the latest."""

    def __init__(self, words: list[str], page: int) -> None:
        self._words, self._page = words, page
        self._most = 1  # of the words in one item
        self._hits: list[tuple[bool, str]] = []  # newest first

    def may_count(self, text: str) -> bool:
        return self._matched(text.lower()) >= self._most + (len(self._hits) == _MOST_HITS)

    def run(self, items: Iterator[_Item]) -> Found:
        words, phrase = self._words, " ".join(self._words)
        for item in items:
            whole = f"{item.given}\n{item.text}".lower()
            if (matched := self._matched(whole)) > self._most:
                self._most, self._hits = matched, []
            if matched == self._most and len(self._hits) < _MOST_HITS:
                self._hits.append((phrase not in whole, _excerpt(item, words)))
            if self._most == len(words) and len(self._hits) == _MOST_HITS:
                break
        if not (hits := len(self._hits)):
            return Found("Nothing that was folded has any of those words.")
        have = (
            "the words" if self._most == len(words) else f"{self._most} of the {len(words)} words"
        )
        counted = "The latest " * (hits == _MOST_HITS) + plural(hits, "item")
        lines = [f"{counted} with {have}. Recall one by its id to see it whole."]
        ranked = [excerpt for _, excerpt in sorted(self._hits, key=lambda hit: hit[0])]
        lines += ranked[(self._page - 1) * _PAGE_HITS :][:_PAGE_HITS]
        lines.append(_paging(self._page, -(-hits // _PAGE_HITS)))
        return Found("\n".join(filter(None, lines)), hits)

    def _matched(self, lower: str) -> int:
        return sum([word in lower for word in self._words])


def _excerpt(item: _Item, words: list[str]) -> str:
    def best(text: str) -> str:
        return "\n".join(_lines_with(text, words)[:_HIT_LINES])

    shown = as_data(best(item.text)) or as_data(best(item.given), INPUT)
    return f"{item.heading}\n{shown}"


def _lines_with(text: str, words: list[str]) -> list[str]:
    """The lines with the most of the words, and the first line with each other word.

    Of a long line, only the part around the longest word is given.
    """
    lines = [(line, [word for word in words if word in line.lower()]) for line in text.splitlines()]
    most = max([1, *(len(has) for _, has in lines)])
    shown = {word for _, has in lines if len(has) == most for word in has}
    found = []
    for line, has in lines:
        if len(has) == most or not shown.issuperset(has):
            shown.update(has)
            at = line.lower().find(max(has, key=len))
            start = max(min(at - _LINE_CHARS // 3, len(line) - _LINE_CHARS), 0)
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
    """The model's tool."""
    event = call.event
    given = event.tool_input
    wanted, query = (str(given.get(name) or "") for name in ("id", "query"))
    page = max(int(number(given.get("page")) or 1), 1)
    if event.agent:  # it was not sent what the main conversation was
        found = Found(_NOT_FOR_AGENTS)
    else:
        from_call = event.tool_use_id if _wait_for(event.transcript, event.tool_use_id) else ""
        found = find(event.transcript, wanted, query, page, from_call)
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
