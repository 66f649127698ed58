"""Running the Bash results of the user's own transcripts through the gate."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import originals
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import find, reader
from tokeneconomizer.claude.transcript.steps import Call
from tokeneconomizer.ledger.fold import is_real_session
from tokeneconomizer.output import gate
from tokeneconomizer.output.decision import Options, Verdict, passing
from tokeneconomizer.output.options import ORIGINAL_PATH
from tokeneconomizer.output.shell.command import family
from tokeneconomizer.report.table import Rate

SEED = 1


class ByteCounts:
    """Results and their bytes, by a name."""

    def __init__(self) -> None:
        self.results: Counter[str] = Counter()
        self.bytes: Counter[str] = Counter()

    def add(self, name: str, amount: int) -> None:
        self.results[name] += 1
        self.bytes[name] += amount

    def largest(self) -> list[tuple[str, int, int]]:
        return [(name, self.results[name], amount) for name, amount in self.bytes.most_common()]


class FilteredHistory:
    """What the gate would make of recorded results. Every one of them is in the denominator."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.results = self.eligible = self.host_bytes = self.cut = self.other_files = 0
        self.avoided, self.untouched = (
            ByteCounts(),
            ByteCounts(),
        )  # by filter, and by family of command
        self.changed: list[tuple[ToolResult, Verdict]] = []
        self.faults: set[tuple[str, str]] = set()

    @property
    def share_avoided(self) -> Rate:
        return Rate(self.avoided.bytes.total(), self.host_bytes, self.results)

    def read(self, transcripts: Iterable[find.Found], advance: Callable[[int], None]) -> None:
        seen = set()  # a fork repeats its parent's rows
        for path, length, _ in sorted(transcripts):
            if is_real_session(find.owner(path)[1]):
                # Transcripts may have been moved, and a short path would flatter the notes.
                original = max(ORIGINAL_PATH, originals.new_path(path), key=len)
                for result in _bash_results(path):
                    if result.id not in seen:
                        seen.add(result.id)
                        self.add(result, original)
            else:
                self.other_files += 1
            advance(length)

    def add(self, result: ToolResult, original: str) -> None:
        # Of a result that the host cut, the transcript has too little to say what we would send.
        if reason := "cut" if result.cut else gate.screen(result):
            verdict = passing(reason, result.host_bytes)
        else:
            verdict = gate.judge(result, self._options, original)
        self.results += 1
        self.cut += result.cut
        self.eligible += verdict.eligible
        self.host_bytes += result.host_bytes
        if verdict.fault:
            self.faults.add(verdict.fault)
        if verdict.text is None:
            self.untouched.add(family(result.command), result.host_bytes)
        else:
            self.avoided.add(verdict.filter or "-", verdict.host_bytes - verdict.sent_bytes)
            self.changed.append((result, verdict))

    def sample(self, count: int, seed: int = SEED) -> str:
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
