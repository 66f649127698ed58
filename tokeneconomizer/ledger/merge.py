"""Joining another machine's ledger to this one. Doing it again adds nothing."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.ledger import index, indexing, lines, verify

_LINES_PER_STEP = 2_000


@dataclass
class Merged:
    records: int = 0
    added: int = 0
    damaged: int = 0
    newer: int = 0


def source_files(source: str) -> list[str]:
    """The files of a ledger that is named by one file, by its folder, or by the folder above."""
    if os.path.isfile(source):
        return [source]
    found = lines.files(os.path.join(source, "ledger")) or lines.files(source)
    if not found:
        cause = "holds no .jsonl file" if os.path.isdir(source) else "is no file or folder"
        raise UserError(
            f"{source} {cause}. Give a copy of the other machine's ledger folder, which "
            "te ledger path names there"
        )
    return found


def merge(files: list[str], advance: Callable[[int], None] = lambda _: None) -> Merged:
    def work(ledger: index.Index) -> Merged:
        ledger.sync()
        merged, checked = Merged(), verify.checked_lines(files, advance)
        while step := list(islice(checked, _LINES_PER_STEP)):
            records = [line.record for line in step if line.record]
            usage = [indexing.as_usage(record) for record in records if record["kind"] == "usage"]
            others = [record for record in records if record["kind"] != "usage"]
            merged.added += ledger.write(partial(ledger.add, usage, others))
            merged.records += len(records)
            merged.damaged += sum(line.problem == lines.DAMAGED for line in step)
            merged.newer += sum(line.problem == lines.NEWER for line in step)
        return merged

    merged = index.use(work)
    if merged.damaged and not merged.records and not merged.newer:
        raise UserError(f"{files[0]} holds no ledger record. Is it a ledger? Nothing was added")
    return merged
