"""What is checked and estimated before the first paid run. Nothing here calls a model."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude.install import target
from tokeneconomizer.lab import processes, stats
from tokeneconomizer.lab.ab import evidence, redaction
from tokeneconomizer.lab.ab.arms import TRIMS, Arm
from tokeneconomizer.lab.ab.attempt import Job, Launch, Runner, outputs_in, workspace
from tokeneconomizer.lab.processes import ProcessResult, output_tail
from tokeneconomizer.lab.runformat import Slot

_SECONDS = 120
_SAVE_ENVIRONMENT = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
TOKENS_A_PROMPT = 230_000  # effective; docs/measurements.md says where it is from
_CAP_MARGIN = 1.5  # a cap at just the expected cost would stop every other trial
PAIR_SPREAD = 0.3  # assumed: the deviation of a pair's difference, as a share of the control


def check_host(runner: Runner, arms: Sequence[Arm]) -> str:
    """Start the host in each arm, as far as its session hooks. Returns its version."""
    version = target.version_of(runner.host)
    if arms[-1].mechanism == TRIMS and not runner.user.has_trims:
        raise UserError("there are no trims to try; run `te trim --apply` first")
    with processes.private_folder() as empty:
        for arm in arms:
            with runner.launch(arm, empty) as launch, ExitStack() as stack:
                if arm is arms[0]:
                    _require_login(runner.host, launch, empty)
                started = _start_session(stack, runner, launch, empty)
                found = evidence.of_outputs(outputs_in(launch.folder))
            if started.exit_code or started.stopped:
                said = runner.redactor.clean_text(output_tail(started.stderr or started.stdout))
                raise UserError(f"{runner.host} does not start a session ({said}); run te doctor")
            if arm.has_plugin and not found.of_kind("session"):
                cause = ", ".join(found.faults()) or "its hooks did not run"
                raise UserError(
                    f"the plugin is not active in the {arm.name} arm ({cause}). Run te doctor, and "
                    "look for disableAllHooks in the settings or TE_DISABLE in a wrapper script."
                )
            if not arm.has_plugin and found.records:
                raise UserError(
                    "the plugin is active in the control arm; let TE_DISABLE reach the host"
                )
    return version


def _start_session(stack: ExitStack, runner: Runner, launch: Launch, folder: Path) -> ProcessResult:
    """A wrapper script can change the host's environment, so a hook tells what it really is."""
    saved = launch.folder / "environment.json"
    hook = shlex.join([sys.executable, "-I", "-c", _SAVE_ENVIRONMENT, str(saved)])
    probe = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}}
    command = [*launch.command, "--settings", json.dumps(probe), "--init-only"]
    started = processes.run(stack, command, folder, launch.environment, _SECONDS).or_interrupt()
    if seen := saved.is_file() and jsonl.parse(saved.read_bytes()):
        runner.redactor.add(redaction.secrets_in(seen))
        profile = os.path.realpath(seen.get("CLAUDE_CONFIG_DIR", ""))
        if profile != launch.environment["CLAUDE_CONFIG_DIR"]:
            raise UserError(
                f"{runner.host} changes CLAUDE_CONFIG_DIR, so the runs would share one profile; "
                "set that variable for te instead"
            )
    return started


def try_grader(job: Job) -> tuple[bool, str]:
    """Whether the set-up works and the grader fails on an untouched clone, with the reason."""
    with workspace(job) as place:
        if job.setup and (setup := place.shell(job.setup)).exit_code:
            return False, f"set-up {_how(setup)}"
        grader = place.shell(job.check)
    if grader.stopped or grader.exit_code in (126, 127):
        return False, f"the grader cannot run: it {_how(grader)}"
    if grader.exit_code == 0:
        return False, "the grader passes already, so it cannot tell whether the task was solved"
    return True, "ready: the grader fails until the task is solved"


def _how(ended: ProcessResult) -> str:
    return (
        "timed out" if ended.stopped else f"exits {ended.exit_code} ({output_tail(ended.stdout)})"
    )


def _require_login(host: str, launch: Launch, folder: Path) -> None:
    status = processes.complete([host, "auth", "status"], folder, launch.environment, _SECONDS)
    if (jsonl.parse(status.stdout) or {}).get("loggedIn") is False:
        raise UserError(
            "Claude Code finds no credentials; run `claude auth login`, or set ANTHROPIC_API_KEY "
            "or CLAUDE_CODE_OAUTH_TOKEN"
        )


class ExpectedCost:
    """In effective tokens, for the runs that are still to make."""

    def __init__(
        self, pending: Sequence[Slot], prompts: Mapping[str, int], made: Sequence[tuple[str, float]]
    ) -> None:
        """`prompts` counts each task's. `made` has the task and tokens of each finished run."""
        self._to_ask = [prompts[slot.case] for slot in pending]
        if made:
            self._each = sum(tokens for _, tokens in made) / sum(prompts[task] for task, _ in made)
            self._basis = f"as in the {plural(len(made), 'run')} made so far"
        else:
            self._each = TOKENS_A_PROMPT
            self._basis = "the mean of public sessions; yours may take several times more or less"
        self.total = self._each * sum(self._to_ask)

    def __str__(self) -> str:
        return (
            f"Expect about {_rounded(self.total):,} effective tokens: "
            f"{plural(sum(self._to_ask), 'prompt')} at {_rounded(self._each):,} each, "
            f"{self._basis}."
        )

    def warning(self, cap: int | None, spent: float) -> str:
        """Empty unless the cap, which also counts what is `spent`, is too low to finish."""
        needed = spent + self.total
        if cap is None or cap >= needed or not self._to_ask:
            return ""
        runs = sum(spent + self._each * asked <= cap for asked in accumulate(self._to_ask))
        so_far = ", with what is spent already" * bool(spent)
        return (
            f"The cap of {cap:,} is too low: the trial is expected to need about "
            f"{_rounded(needed):,}{so_far}. It buys {f'about {runs:,}' if runs else 'none'} of the "
            f"{plural(len(self._to_ask), 'run')} to make, and an unfinished trial has no result. "
            f"Give --max-tokens {_rounded(needed * _CAP_MARGIN)} to leave some room, or try fewer "
            "tasks or pairs."
        )


def estimate_power(tasks: int, pairs_each: int) -> str:
    pairs = tasks * pairs_each
    if (effect := stats.detectable(PAIR_SPREAD, pairs)) is None:
        return f"{plural(pairs, 'pair')} can detect no effect: a result takes {stats.MIN_PAIRS}."
    scope = ", on these tasks only" * (tasks < stats.MIN_PAIRS)
    return (
        f"{pairs:,} pairs can detect a difference of about {effect:.0%} in tokens four times in "
        f"five{scope}, if two runs of a task differ by about {PAIR_SPREAD:.0%} and both pass. "
        "Failed runs make that much harder."
    )


def _rounded(tokens: float) -> int:
    return round(float(f"{tokens:.2g}"))
