"""One run: a fresh clone, its set-up, the agent, and then the grader."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tokeneconomizer.base import paths
from tokeneconomizer.claude.install import target
from tokeneconomizer.lab import cleanup, driver, processes
from tokeneconomizer.lab.ab import sources
from tokeneconomizer.lab.ab.arms import Arm
from tokeneconomizer.lab.ab.profile import UserProfile, neutral_environment
from tokeneconomizer.lab.ab.redaction import Redactor
from tokeneconomizer.lab.ab.tasks import TaskTurn
from tokeneconomizer.lab.processes import INTERRUPTED, TIMEOUT, ProcessResult, output_tail
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import StoredCall

SETUP_FAILED, HOST_ERROR, GRADER_TIMEOUT = "setup_failed", "host_error", "grader_timeout"
TOKEN_CAP, KILLED = "token_cap", "killed"
PROFILE, HOME = "profile", "home"  # in a launch's folder: its CLAUDE_CONFIG_DIR and TE_HOME
_CAP_POLL_SECONDS = 1.0
# The folders of a run's kept outputs.
TRANSCRIPTS, LEDGER = "transcripts/", "ledger/"


@dataclass(frozen=True)
class Job:
    """A task or a scenario, ready to run. With no `source` it starts in an empty folder."""

    id: str
    prompt: str
    source: sources.RepoSource | None
    setup: str
    check: str
    allowed_tools: Sequence[str]
    expected_commands: Sequence[str]
    timeout: float
    commit: str = ""  # as the user wrote it
    variables: Mapping[str, str] = field(default_factory=dict)
    prompts: Sequence[TaskTurn] = ()  # in place of `prompt`

    @property
    def turns(self) -> Sequence[TaskTurn]:
        return self.prompts or [TaskTurn(prompt=self.prompt)]


@dataclass(frozen=True)
class Workspace:
    """The clone. Neither its path nor its commands' environment depends on the arm."""

    job: Job
    folder: Path
    stack: ExitStack

    def shell(self, command: str, timeout: float = math.inf) -> ProcessResult:
        """The job's own timeout holds, unless this one is shorter."""
        environment = {**neutral_environment(), **self.job.variables}
        line, timeout = (
            [processes.SH, "-c", f"exec 2>&1\n{command}"],
            min(timeout, self.job.timeout),
        )
        return processes.run(self.stack, line, self.folder, environment, timeout).or_interrupt()


@contextmanager
def workspace(job: Job) -> Iterator[Workspace]:
    with processes.private_folder() as top, ExitStack() as stack:
        folder = top / (job.source.name if job.source else "project")
        job.source.clone(folder) if job.source else folder.mkdir()
        yield Workspace(job, folder, stack)


def output_folders(launch: Path) -> dict[str, Path]:
    return {TRANSCRIPTS: launch / PROFILE / "projects", LEDGER: launch / HOME / "ledger"}


class Launch(NamedTuple):
    """The command that starts the host in one arm, and the folder of its profile and ledger."""

    command: list[str]
    environment: dict[str, str]
    folder: Path


def outputs_in(launch: Path) -> dict[str, bytes]:
    """The transcripts, saved tool results and ledger files in a launch's folder."""
    return {
        prefix + path.relative_to(top).as_posix(): path.read_bytes()
        for prefix, top in output_folders(launch).items()
        for path in sorted([*top.rglob("*.jsonl"), *top.rglob("tool-results/*")])
        if path.is_file()
    }


UnderWay = Callable[[Launch, Workspace], AbstractContextManager[None]]  # lasts while the host runs


class _Conversation:
    """A job's turns, each under its own deadline, and the checks between them."""

    def __init__(self, place: Workspace, over_cap: Callable[[], bool]) -> None:
        self.checks: dict[int, ProcessResult] = {}  # by the number of the turn
        self.finished = False
        self._place, self._over_cap = place, over_cap
        self._turn_began = self._cap_checked = time.monotonic()

    def prompts(self) -> Iterator[str]:
        for number, turn in enumerate(self._place.job.turns, 1):
            yield turn.prompt
            if turn.check:
                self.checks[number] = self._place.shell(turn.check)
            self._turn_began = time.monotonic()
        self.finished = True

    def stop_for(self) -> str | None:
        now = time.monotonic()
        if now - self._turn_began > self._place.job.timeout:
            return TIMEOUT
        if now - self._cap_checked < _CAP_POLL_SECONDS:
            return None
        self._cap_checked = now
        return TOKEN_CAP if self._over_cap() else None


class Runner:
    """All that the runs of one trial share."""

    def __init__(self, model: str | None) -> None:
        self.user, self.model, self.host = UserProfile(), model, target.find_program()
        self.redactor = Redactor()
        self.redactor.add([*self.user.secrets(), *self.user.helper_key()])

    @contextmanager
    def launch(self, arm: Arm, clone: Path, repo: str = "") -> Iterator[Launch]:
        with processes.private_folder() as top:
            environment = {
                **neutral_environment(),
                **self.user.write(top / PROFILE, clone, repo, trimmed=arm.has_trims),
                **arm.write_home(top / HOME, clone, repo),
                "TE_PYTHON": sys.executable,
                "CLAUDE_CODE_TMPDIR": str(top),
                "DISABLE_AUTOUPDATER": "1",
            }
            command = [self.host, *(["--model", self.model] if self.model else [])]
            for root in (*self.user.plugins, paths.plugin_root()):
                command += ["--plugin-dir", root]
            with cleanup.noted(cleanup.VARIABLE, f"CLAUDE_CONFIG_DIR={top / PROFILE}"):
                try:
                    yield Launch(command, environment, top)
                finally:
                    cleanup.end_those_with("CLAUDE_CONFIG_DIR", str(top / PROFILE))

    def details(self, arm: Arm) -> dict[str, Any]:
        """What is known of a run before it starts."""
        trimmed = arm.has_trims and self.user.has_trims
        return {"profile": self.user.fingerprint(), "plugin": arm.has_plugin, "trimmed": trimmed}

    def attempt(
        self,
        job: Job,
        arm: Arm,
        over_cap: Callable[[Launch], bool],
        under_way: UnderWay = lambda *_: nullcontext(),
    ) -> CallResult:
        result = CallResult(details=self.details(arm), seconds=0)
        try:
            with workspace(job) as place:
                result.failure = self._steps(place, arm, over_cap, under_way, result)
        except KeyboardInterrupt:
            if not result.outputs.keys() - {"setup"}:
                raise
            result.failure = INTERRUPTED  # The run was paid for, so it is kept.
        result.outputs = self.cleaned(result.outputs)
        result.hit_deadline = result.failure in (TIMEOUT, GRADER_TIMEOUT)
        return result

    def cleaned(self, outputs: Mapping[str, bytes]) -> dict[str, bytes]:
        self.redactor.add(self.user.secrets())
        return {name: self.redactor.clean(data) for name, data in outputs.items()}

    def _steps(
        self,
        place: Workspace,
        arm: Arm,
        over_cap: Callable[[Launch], bool],
        under_way: UnderWay,
        result: CallResult,
    ) -> str | None:
        """Fill in `result`, and return the name of a failure."""
        job, outputs = place.job, result.outputs
        if job.setup:
            setup = place.shell(job.setup)
            outputs["setup"] = setup.stdout
            if setup.exit_code or setup.stopped:
                return SETUP_FAILED

        repo = job.source.repo if job.source else ""
        with self.launch(arm, place.folder, repo) as launch, under_way(launch, place):
            tools = ["--allowedTools", *job.allowed_tools] if job.allowed_tools else []
            talk = _Conversation(place, lambda: over_cap(launch))
            agent = driver.converse(
                [*launch.command, *tools],
                talk.prompts(),
                place.folder,
                {**launch.environment, **job.variables},
                math.inf,
                talk.stop_for,
            )
            outputs.update(outputs_in(launch.folder), stdout=agent.stdout, stderr=agent.stderr)
        outputs.update({f"check-{n}": ended.stdout for n, ended in talk.checks.items()})
        if talk.checks:
            result.details["turn_checks"] = {str(n): e.exit_code for n, e in talk.checks.items()}
        result.seconds, result.details["exit_code"] = agent.seconds, agent.exit_code
        if job.source:
            outputs["changes"] = sources.changes(place.folder, job.source.commit)
        if agent.stopped:
            return agent.stopped
        if agent.exit_code or _last_result(agent.stdout).get("is_error") or not talk.finished:
            return HOST_ERROR
        if any(check.stopped for check in talk.checks.values()):
            return GRADER_TIMEOUT

        if job.check:  # by now the profile and the ledger are gone
            place.folder.mkdir(exist_ok=True)  # an agent may have deleted it
            grader = place.shell(job.check)
            outputs["check"] = grader.stdout
            if grader.stopped:
                return GRADER_TIMEOUT
            result.details["check_exit_code"] = grader.exit_code
        return None


def _last_result(stdout: bytes) -> dict[str, object]:
    return [{}, *driver.results_in(stdout)][-1]


def passed(call: StoredCall) -> bool:
    """Only the graders' exit codes pass a run."""
    checks = [call.details.get("check_exit_code"), *call.details.get("turn_checks", {}).values()]
    return call.failure is None and all(code == 0 for code in checks)


def failure_message(run: StoredRun, call: StoredCall) -> str:
    """The last thing that a failed set-up or host said."""
    kept = run.outputs(call)
    if "stdout" not in kept:
        return output_tail(kept.get("setup", b""))
    result = _last_result(kept["stdout"])
    said = str(result.get("result") or result.get("subtype") or "")
    return output_tail(said.encode(errors="replace") or kept["stderr"])
