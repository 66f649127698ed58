"""What one transcript says was billed, read on from where the last scan stopped."""

from __future__ import annotations

import os
from zlib import crc32

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.values import number, table, tables, text
from tokeneconomizer.claude.tool_result import content_text
from tokeneconomizer.claude.transcript import counts, find, identity, rows
from tokeneconomizer.claude.transcript.rows import LAST_SECOND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from tokeneconomizer.base.jsonlite import Json

    Tap = Callable[[bytes, int], Json | None]

_ANNOUNCED_KEPT = 8
_COST_STATE_NAMES = {
    "input": "inputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
    "output": "outputTokens",
    "cache_write_1h": "cacheCreationEphemeral1hInputTokens",
}


class Scan:
    """`responses`, `cost_states` and `unreadable` hold what is new; `place` is where to go on.

    A response that straddles two scans is in both, under one id.
    """

    def __init__(self, path: str, place: Json | None = None) -> None:
        self.path = path
        self.responses: list[Json] = []
        self.cost_states: list[Json] = []
        self.unreadable: list[Json] = []
        self.refusals: list[Json] = []  # by a subscription's limit
        self.torn = False  # the last line is unfinished
        self.place = place or _start()
        self._folder, self._session, self._agent = find.owner(path)
        self._context_fields: object = None  # the fields from which `_context` was made
        self._context: Json = {}
        self._repeated: object = None  # what a further block of the last response would repeat
        self._open: dict[str, Json] = {}  # the latest response under each message id
        self._relayed: dict[tuple[str, str], Json] = {}  # of subagents, by agent and message id
        self._changed_at = 0.0

    def read(self, parse: jsonl.Parser, most_bytes: int, tap: Tap | None = None) -> bool:
        """Read about `most_bytes` more, and say whether that reached the end.

        `tap` is a second reader. It gets each line with its length, and returns it parsed.
        """
        with open(self.path, "rb", jsonl.BUFFER_BYTES) as file:
            self._changed_at = os.fstat(file.fileno()).st_mtime
            if jsonl.seal(file, self.place["offset"]) != self.place["seal"]:
                self.place = _start()  # rewritten or truncated
            if last := self.place["last"]:
                self._open[last["message"]] = last
                self.responses.append(last)
            finished = self._read_lines(file, parse, most_bytes, tap)
            self.place["seal"] = jsonl.seal(file, self.place["offset"])
        self._mark_copies(self.responses[bool(last) :])
        del self.place["announced"][:-_ANNOUNCED_KEPT]
        return finished

    def findings(self) -> Json:
        """As plain values, with the place as JSON."""
        names = ("responses", "cost_states", "unreadable", "refusals", "torn")
        place = jsonl.encode([self.place])
        return {name: getattr(self, name) for name in names} | {"place": place}

    def _read_lines(
        self, file: BinaryIO, parse: jsonl.Parser, most_bytes: int, tap: Tap | None
    ) -> bool:
        place = self.place
        offset, stop = place["offset"], place["offset"] + most_bytes
        file.seek(offset)
        for line, length in jsonl.lines(file):
            row = tap(line, length) if tap else None
            if place["opened"] and place["summarised_before"] is None and _is_user_row(line):
                place["answered"] = True  # such rows are most of the bytes, and hold no usage
            elif place["opened"] and _is_progress_without_usage(line):
                pass
            elif (row := row or parse(line)) is not None:
                self._take(row, line)
            elif jsonl.is_blank(line):
                pass
            elif line.endswith(b"\n"):
                self._salvage(line, parse)
            else:
                self.torn = True
                break
            offset += length
            if offset >= stop:
                break
        place["offset"] = offset
        return bool(offset < stop)

    def _take(self, row: Json, line: bytes) -> None:
        kind = row.get("type")
        if kind == "assistant":
            self.place["summarised_before"] = None
            self._take_assistant(row, line)
            return
        self._time(row)
        if kind == "user":
            self.place["answered"] = True
            if row.get("isCompactSummary"):
                self._take_summary(row)
        elif kind == "progress":
            self._take_progress(row)
        elif kind == "api-request":
            self.place["announced"].append(text(row.get("id")))
        elif kind == "cost-state":
            self._take_cost_state(row, line)
        elif row.get("subtype") == "compact_boundary":
            self.place["marks"].append(text(row.get("uuid")))
            self.place["summarised_before"] = self.place["compacted_at"]
            self.place["compacted_at"] = self._time(row)

    def _take_summary(self, row: Json) -> None:
        """A fold has no request, so no unlisted usage is dated at it."""
        earlier, self.place["summarised_before"] = self.place["summarised_before"], None
        said = content_text(table(row.get("message")).get("content"))
        if earlier is not None and rows.is_fold(said):
            self.place["compacted_at"] = earlier

    def _salvage(self, line: bytes, parse: jsonl.Parser) -> None:
        """After a crash, the next row is written right behind the torn one."""
        self._note_unreadable(line)
        start = line.rfind(b'{"parentUuid":')
        if start > 0 and (row := parse(line[start:])) is not None:
            self._take(row, line[start:])

    def _note_unreadable(self, line: bytes) -> None:
        seen, digest = self.place["unreadable"], f"{crc32(line):08x}"
        seen[digest] = seen.get(digest, 0) + 1
        name = f"{self._session}:{self._agent}:{digest}:{seen[digest]}"
        time = self.place["time"] or self._changed_at
        self.unreadable.append({"id": text(name), "ts": time, "session": text(self._session)})

    def _time(self, row: Json) -> float:
        time, place = rows.time_of(row), self.place
        if time is None:
            return float(place["time"] or self._changed_at)
        if time > place["time"]:
            place["time"], place["opened"] = time, place["opened"] or time
        return time

    def _take_assistant(self, row: Json, line: bytes) -> None:
        message, place = row.get("message"), self.place
        if not isinstance(message, dict):
            self._note_unreadable(line)
            return
        if message.get("model") == counts.SYNTHETIC_MODEL:
            if row.get("error") == "rate_limit":
                self._take_refusal(row, message)
            return
        usage = message.get("usage")
        stop, content = message.get("stop_reason"), message.get("content")
        repeated = message.get("id"), row.get("requestId"), row.get("requestRef"), usage, stop
        if repeated == self._repeated and repeated[0] and not place["answered"]:
            return
        self._repeated, seen = repeated, self._sighting(row, message)
        if self._agent and place["announced"] and seen["request"] and not seen["ref"]:
            # The host does not name a request that a mod has changed, as ours does a subagent's.
            is_same = place["last"] and place["last"]["request"] == seen["request"]
            seen["ref"] = place["last"]["ref"] if is_same else place["announced"][-1]
        response = self._open.get(seen["message"])
        if response and self._continues(response, seen, content):
            _extend(response, seen)
        else:
            if response:
                seen["reused"] = True
            else:
                place["marks"].append(seen["message"])
            response = self._open[seen["message"]] = seen
            self.responses.append(seen)
        place["last"], place["answered"] = response, False
        place["stop"] = text(stop)
        if isinstance(usage, dict) and isinstance(steps := usage.get("iterations"), list):
            self._take_advice(response, steps)

    def _take_refusal(self, row: Json, message: Json) -> None:
        from tokeneconomizer.claude.transcript import refusals  # slow to import, and seldom needed

        if (at := rows.time_of(row)) and (found := refusals.of_row(row, at)):
            context = self._context_of(row, message)
            owner = {name: context[name] for name in ("session", "project", "agent")}
            self.refusals.append({"id": f"{at}:{found['window']}", "ts": at, **owner, **found})

    def _take_progress(self, row: Json) -> None:
        """Older hosts relay a subagent's rows in its parent's transcript, some more than once."""
        data = table(row.get("data"))
        owner = {"isSidechain": True, "agentId": data.get("agentId")}
        for inner in tables([data.get("message")]) + tables(data.get("normalizedMessages")):
            message = table(inner.get("message"))
            if inner.get("type") != "assistant" or not message.get("usage"):
                continue
            if message.get("model") == counts.SYNTHETIC_MODEL:
                continue
            seen = self._sighting(row | inner | owner, message)
            key = seen["agent"], seen["message"]
            response = self._relayed.get(key)
            if response and identity.same_response(response, seen, id_is_reused=False):
                _extend(response, seen)
            else:
                seen["reused"], self._relayed[key] = bool(response), seen
                self.responses.append(seen)

    def _sighting(self, row: Json, message: Json) -> Json:
        used = counts.read(message.get("usage"), row.get("promptCacheRequested"))
        seen = identity.of_row(row, used, self._time(row))
        name = text(message.get("id")) or seen["request"] or seen["id"]
        seen |= self._context_of(row, message)
        seen["id"], seen["message"] = f"{name}:{seen['id']}", name
        seen["copied"], seen["reused"] = "forkedFrom" in row, False
        seen["premium"] = counts.premium(message.get("usage"))
        return seen

    def _context_of(self, row: Json, message: Json) -> Json:
        """Whose response it is. That seldom changes from one row to the next."""
        get, model = row.get, message.get("model")
        fields = get("sessionId"), get("cwd"), get("gitBranch"), get("isSidechain"), get("agentId")
        if (fields, model) != self._context_fields:
            session, cwd, branch, aside, agent = fields
            self._context_fields = fields, model
            self._context = {
                "session": text(session or self._session),
                "project": text(find.project_of(text(cwd), self._folder)),
                "branch": text(branch),
                "agent": text((agent or self._agent or "sidechain") if aside else self._agent),
                "model": text(model),
                "source": "response",
            }
        return self._context

    def _continues(self, response: Json, seen: Json, content: object) -> bool:
        place = self.place
        if place["last"] is not response:  # a gateway that repeats an id has no others in between
            return identity.same_response(response, seen, id_is_reused=False)
        return identity.continues(
            response, seen, stop=place["stop"], answered=place["answered"], content=content
        )

    def _take_advice(self, response: Json, steps: list[object]) -> None:
        """An advisor's tokens are billed, yet absent from the response's own counts."""
        advised = [s for s in steps if isinstance(s, dict) and s.get("type") == counts.ADVISOR]
        for place, step in enumerate(advised, 1):
            advice = response | counts.read(step)
            advice["premium"] = counts.premium(step)
            advice["id"] += f"#{place}"
            advice["message"] += f"#{place}"
            advice["model"] = text(step.get("model")) or response["model"]
            advice["source"], advice["output_state"] = "advisor", counts.FINAL
            self.responses.append(advice)

    def _mark_copies(self, responses: list[Json]) -> None:
        """The host announces each request in the transcript, and a fork leaves those rows out."""
        place, announced = self.place, set(self.place["announced"])
        for response in responses:
            if announced and not place["began"] and response["ref"] not in ("", *announced):
                response["copied"] = True
            if not response["copied"]:
                place["began"] = place["began"] or response["ts"]
                continue
            place["copied_until"] = max(place["copied_until"], response["ts"])
        for state in self.cost_states:
            state["copied_until"], state["began"] = place["copied_until"], place["began"]

    def _take_cost_state(self, row: Json, line: bytes) -> None:
        by_model, place = row.get("modelUsage"), self.place
        if not isinstance(by_model, dict) or not all(type(v) is dict for v in by_model.values()):
            self._note_unreadable(line)
            return
        models = {
            text(model): {
                name: counts.count(used.get(key)) or 0 for name, key in _COST_STATE_NAMES.items()
            }
            for model, used in by_model.items()
        }
        started = row.get("startTime")
        started = started / 1000 if type(started) is int and 0 < started < LAST_SECOND * 1000 else 0
        session = text(row.get("sessionId") or self._session)
        total = sum(sum(used.values()) for used in models.values())
        name = f"{session}:{started}:{total}"
        if not total or name == place["cost_state"]:
            return  # nothing was billed since the last one
        last = place["last"] or {}
        self.cost_states.append(
            {
                "id": name,
                "ts": self._time(row),
                "session": session,
                "project": last.get("project") or text(self._folder),
                "branch": last.get("branch", ""),
                "started": started,
                "duration": counts.count(row.get("totalDuration")) or 0,
                "models": models,
                "cost_usd": number(row.get("totalCostUSD")),
                "marks": place["marks"],
                "opened": place["opened"],
                "compacted_at": place["compacted_at"],
            }
        )
        place.update(cost_state=name, marks=[], opened=0, compacted_at=0)


def _extend(response: Json, seen: Json) -> None:
    counts.keep_largest(response, seen)
    response["premium"] = max(response["premium"], seen["premium"], key=len)  # early rows lack it
    if seen["output_state"] == counts.FINAL:
        response["output_state"] = counts.FINAL


def _is_progress_without_usage(line: bytes) -> bool:
    """False where in doubt, as for a torn row with another behind it."""
    return (
        line.find(b'"type":"progress","data":', 0, 600) >= 0  # on bytes, `in` takes twice as long
        and line.endswith(b'"}\n')
        and line.find(b'"usage"') < 0
        and line.rfind(b'{"parentUuid":') == 0
    )


def _is_user_row(line: bytes) -> bool:
    """Told from its two ends alone. False where in doubt: the line is then parsed."""
    return (
        line.find(b'"message":{"role":"user"', 0, 400) >= 0
        and line.endswith(b"}\n")
        and (line[:400] + line[-1500:]).find(b'"assistant"') < 0
    )


def _start() -> Json:
    return {
        "offset": 0,
        "seal": 0,
        "unreadable": {},  # how often each such line stood, by its checksum
        "time": 0,  # the latest so far
        "last": None,  # the response of the last assistant row
        "stop": "",  # that row's stop reason
        "answered": False,  # a user row came after it
        "announced": [],  # the host's names of the latest requests
        "began": 0,  # the time of the first response that is no copy
        "copied_until": 0,
        "cost_state": "",  # the id of the last one
        "marks": [],  # the message ids and compactions since then
        "opened": 0,  # the first time since then
        "compacted_at": 0,  # the last compaction since then that a model wrote
        "summarised_before": None,  # its earlier value, from a boundary until the summary's row
    }
