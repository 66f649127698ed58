"""What each command hook costs, as a multiple of starting Python, measured side by side."""

import os
import statistics
import sys
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import orjson

from tokeneconomizer.base import jsonl, process
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import hook_shell
from tokeneconomizer.lab import stats
from tokeneconomizer.lab.sandbox import HookSandbox, bash_call, bash_result, temporary_sandbox
from tokeneconomizer.ledger.append import new_record
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable

BASELINE = "python -c pass"
SESSION_STEPS = 20
_FAILURE = "Exit code 1\nls: cannot access 'notes': No such file or directory"


@dataclass
class Case:
    name: str
    event: str = ""
    fields: Json = field(default_factory=dict)
    budget: float | None = None
    calls_in_session: int = 0  # in a session of one prompt and SESSION_STEPS tool calls
    expected_reply: bytes = b""
    milliseconds: list[float] = field(default_factory=list)
    is_answered: bool = False  # by the mod, so that the hook leaves at once

    @property
    def median(self) -> float:
        return statistics.median(self.milliseconds)


def passing_pytest_output(tests: int) -> str:
    lines = [
        f"tests/test_orders_{n // 40}.py::test_total_with_discount[case-{n}] PASSED".ljust(73)
        + f"[{100 * (n + 1) // tests:3}%]"
        for n in range(tests)
    ]
    head = [" test session starts ".center(80, "="), f"collecting ... collected {tests} items", ""]
    return "\n".join([*head, *lines, "", f" {tests} passed in 1.20s ".center(80, "="), ""])


def measure(
    runs: int, ledger_records: int, settings: str, advance: Callable[[int], None]
) -> list[Case]:
    """The baseline first, then each case. The cases take turns, so that load affects all alike."""
    with temporary_sandbox() as sandbox:
        _fill_ledger(sandbox, ledger_records)
        Path(sandbox.env["TE_HOME"], "config.toml").write_text(settings, "utf-8")
        sandbox.env["CLAUDE_CODE_ENTRYPOINT"] = "cli"  # where a prompt meets the gate
        sandbox.env["CLAUDE_PID"] = str(os.getpid())
        _write_transcript(sandbox)
        cases = _cases(sandbox)
        sandbox.run(process.module_command("tokeneconomizer", "usage"))  # builds the index
        for turn in range(-2, runs):  # two turns warm the caches
            for case in cases:
                elapsed = _time(sandbox, case)
                if turn >= 0:
                    case.milliseconds.append(elapsed)
            advance(turn >= 0)
        if faults := sandbox.fault_names():
            raise UserError(f"the hooks met faults ({', '.join(faults)}); run `te doctor`")
    return cases


def document(cases: list[Case], ledger_records: int) -> ReportDocument:
    runs, rows = len(cases[0].milliseconds), []
    table = DataTable(["Call", "Median ms", "P95 ms", "Ratio", "Budget", "Calls a session"])
    for case in cases:
        ratio = case.median / cases[0].median
        budget = f"{case.budget}x{' OVER' * (ratio > case.budget)}" if case.budget else "-"
        calls = case.calls_in_session or "-"
        p95 = stats.percentile(case.milliseconds, 95)
        table.add(case.name, case.median, p95, f"{ratio:.2f}x", budget, calls)
        rows.append(
            {
                "name": case.name,
                "median_ms": case.median,
                "ratio": ratio,
                "budget": case.budget,
                "calls_in_session": case.calls_in_session,
                "all_ms": case.milliseconds,
            }
        )
    session = sum(case.median * case.calls_in_session for case in cases)
    shown = ReportDocument(
        {"n": runs, "ledger_records": ledger_records, "session_ms": session, "cases": rows}
    )
    shown.add(table)
    shown.say(
        f"Wall time, n={runs:,} calls each, with {ledger_records:,} records in the ledger. "
        f"By these medians a session of {SESSION_STEPS} steps with no mod waits about "
        f"{session:,.0f} ms for the plugin in all (an estimate)."
    )
    return shown


def _cases(sandbox: HookSandbox) -> list[Case]:
    def result(command: str, output: str) -> Json:
        return bash_result(command, output, sandbox.top / "unused")

    question = {"prompt": "why does the checkout test fail after the last merge?"}
    general = {"prompt": "what is the difference between let and const in JavaScript?"}
    read = {"tool_name": "Read", "tool_input": {"file_path": "a.py"}, "tool_response": "x" * 4000}
    ran = {**bash_call("ls"), "tool_response": "README.md"}
    long = result("pytest -v", passing_pytest_output(370))
    return [
        Case(BASELINE),
        Case("Bypassed prompt", "UserPromptSubmit", {"prompt": "/review"}, 2.5),
        Case("Prompt for Claude", "UserPromptSubmit", question, 2.5, 1),
        Case("Prompt that passes the gate", "UserPromptSubmit", general, 2.5),
        Case("Short Bash output", "PostToolUse", result("ls", "README.md\n"), None, 6),
        Case("30 KB compressed", "PostToolUse", long, 5.0, 4, b"370 passed"),
        Case("Answered by the mod", "PostToolUse", long, is_answered=True),
        Case(
            "Failed command", "PostToolUseFailure", {**bash_call("ls"), "error": _FAILURE}, None, 2
        ),
        Case("End of a step", "PostToolBatch", {"tool_calls": [read, ran]}, None, SESSION_STEPS),
        Case("Session start", "SessionStart", {"source": "startup"}, None, 1),
        Case("End of a turn", "Stop", {}, None, 2),  # SessionEnd does the same work
    ]


def _time(sandbox: HookSandbox, case: Case) -> float:
    command = [sys.executable, "-c", "pass"]
    if case.event in sandbox.commands:
        command = hook_shell.arguments(sandbox.commands[case.event])
    sandbox.env["TE_STEPS"] = f"{os.getpid()}: {os.getpid()} " if case.is_answered else ""
    ended = sandbox.run(command, sandbox.payload(case.event, **case.fields))
    if case.expected_reply not in ended.stdout:
        raise UserError(f'the hook did not do its work in "{case.name}"; run `te doctor`')
    return ended.seconds * 1000


def _write_transcript(sandbox: HookSandbox) -> None:
    """A session of 200 steps, whose cache is still warm."""
    now = datetime.now(UTC).isoformat()
    usage = {"input_tokens": 3, "cache_creation_input_tokens": 900, "output_tokens": 80}
    common, rows = {"timestamp": now, "sessionId": sandbox.session}, []
    for step in range(200):
        answer = {"id": f"msg_{step}", "model": "m", "usage": usage, "content": []}
        rows.append({"type": "user", **common, "message": {"content": "x" * 4000}})
        rows.append({"type": "assistant", **common, "message": answer})
    sandbox.transcript.write_bytes(jsonl.encode(rows))


def _fill_ledger(sandbox: HookSandbox, records: int) -> None:
    """A year of records, the last month's in the file that the hooks append to."""
    folder = os.path.join(sandbox.env["TE_HOME"], "ledger")
    os.makedirs(folder)
    now, fields = time.time(), {"outcome": "DIRECT SKIP", "reason": "mode_soft", "project": "/p"}
    for month in range(12):
        then, session = now - month * 30 * 86_400, str(uuid.uuid4())
        name = time.strftime("%Y-%m.jsonl", time.gmtime(then))
        with open(os.path.join(folder, name), "ab") as file:
            for _ in range(month, records, 12):
                record = new_record("prompt", ts=then, session=session, **fields)
                file.write(orjson.dumps(record) + b"\n")
