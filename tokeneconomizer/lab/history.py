"""Running the Bash results of the user's own transcripts through the gate."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.claude import originals
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import find, reader
from tokeneconomizer.claude.transcript.steps import Call
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.ledger.indexing import is_real_session
from tokeneconomizer.output import gate, options
from tokeneconomizer.output.decision import Verdict, unchanged
from tokeneconomizer.output.shell.command import family
from tokeneconomizer.report.document import Listing, ReportDocument
from tokeneconomizer.report.table import DataTable, Rate


class FilteredHistory:
    """What the gate would make of recorded results. Every one of them is in the denominator."""

    def __init__(self) -> None:
        self._options = options.in_force("")
        self.results = self.eligible = self.host_bytes = self.cut = self.other_files = 0
        self.avoided: defaultdict[str, list[int]] = defaultdict(list)  # bytes, by filter
        self.untouched: defaultdict[str, list[int]] = defaultdict(list)  # by family of command
        self.changed: list[tuple[ToolResult, Verdict]] = []
        self.faults: set[tuple[str, str]] = set()

    def read(self, transcripts: Iterable[find.Found], advance: Callable[[int], None]) -> None:
        seen = set()  # A fork repeats its parent's rows.
        for path, length, _ in sorted(transcripts):
            if is_real_session(find.owner(path)[1]):
                # Transcripts may have been moved, and a short path would flatter the notes.
                original = max(options.ORIGINAL_PATH, originals.new_path(path), key=len)
                for result in _bash_results(path):
                    if result.id not in seen:
                        seen.add(result.id)
                        self.add(result, original)
            else:
                self.other_files += 1
            advance(length)

    def add(self, result: ToolResult, original: str) -> None:
        # The transcript has only a part of a result that the host cut, too little to filter.
        if reason := "cut" if result.cut else gate.screen(result):
            verdict = unchanged(reason, result.host_bytes)
        else:
            verdict = gate.judge(result, self._options, original)
        self.results += 1
        self.cut += result.cut
        self.eligible += verdict.eligible
        self.host_bytes += result.host_bytes
        if verdict.fault:
            self.faults.add(verdict.fault)
        if verdict.text is None:
            self.untouched[family(result.command)].append(result.host_bytes)
        else:
            self.avoided[verdict.filter or "-"].append(verdict.host_bytes - verdict.sent_bytes)
            self.changed.append((result, verdict))

    def sample(self, count: int, seed: int) -> str:
        """Changed results, before and after, drawn at random for a reader to check."""
        drawn = random.Random(seed).sample(self.changed, min(count, len(self.changed)))
        pairs = (
            f"======== {number} of {len(drawn)}: {verdict.filter}\n$ {result.command}\n"
            f"-------- before, {verdict.host_bytes:,} bytes\n{result.text}\n"
            f"-------- after, {verdict.sent_bytes:,} bytes\n{verdict.text}\n\n"
            for number, (result, verdict) in enumerate(drawn, 1)
        )
        return printable("".join(pairs), lines=True)


def _bash_results(path: str) -> Iterator[ToolResult]:
    for step in reader.forwards(path, sidechains=True):
        if isinstance(step, Call) and step.result.tool == "Bash":
            yield step.result


def _rows(key: str, sizes: dict[str, list[int]]) -> list[dict[str, Any]]:
    """The most bytes first, each with its name under `key`."""
    largest = sorted(sizes.items(), key=lambda item: -sum(item[1]))
    return [{key: name, "results": len(each), "bytes": sum(each)} for name, each in largest]


def document(history: FilteredHistory, top: int) -> ReportDocument:
    results, avoided = history.results, sum(map(sum, history.avoided.values()))
    share_avoided = Rate(avoided, history.host_bytes, results)
    shown = ReportDocument(
        {
            "build": fingerprints.build(),
            "results": results,
            "eligible": history.eligible,
            "intercepted": len(history.changed),
            "cut_by_host": history.cut,
            "files_left_out": history.other_files,
            "share_avoided": share_avoided.to_json(),
            "avoided": _rows("filter", history.avoided),
            "untouched": _rows("family", history.untouched),
        }
    )
    summary = [
        f"Eligible       {history.eligible:,} of {results:,} (a filter was tried)",
        f"Intercepted    {len(history.changed):,} of {results:,} (the output would be replaced)",
        f"Bytes avoided  {avoided:,} of {history.host_bytes:,}: {share_avoided}",
    ]
    shown.add(Listing(summary))
    for heading, key in (("Avoided by", "avoided"), ("Untouched", "untouched")):
        table = DataTable([heading, "Results", "Bytes", "Of all Bash bytes"])
        for row in shown.json[key][:top]:
            share = Rate(row["bytes"], history.host_bytes, results).value
            table.add(*row.values(), "-" if share is None else f"{share:.1%}")
        if table.rows:
            shown.add(table)
    shown.say(
        "This is an estimate of bytes, not of tokens saved on a task. It counts against what "
        "Claude Code sent, with each note and its path, and assumes that no original is read "
        "back. Output that the plugin had already shortened gains nothing again. Counted as "
        f"untouched: {plural(history.cut, 'result')} that Claude Code had cut. Left out: "
        f"{plural(history.other_files, 'file')} with no session's name."
    )
    return shown
