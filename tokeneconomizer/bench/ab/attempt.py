"""One run: a fresh clone, its set-up, the agent, and then the grader."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.bench import processes
from tokeneconomizer.bench.ab import sources
from tokeneconomizer.bench.ab.arms import Arm
from tokeneconomizer.bench.ab.profile import UserProfile, neutral_environment
from tokeneconomizer.bench.ab.redaction import Redactor
from tokeneconomizer.bench.processes import INTERRUPTED, TIMEOUT, Ended
from tokeneconomizer.bench.run import Result
from tokeneconomizer.host import program

SETUP_FAILED, HOST_ERROR, GRADER_TIMEOUT = "setup_failed", "host_error", "grader_timeout"
TOKEN_CAP = "token_cap"
# The folders of a run's kept outputs.
TRANSCRIPTS, LEDGER = "transcripts/", "ledger/"


@dataclass(frozen=True)
class Job:
    """A task or a scenario, ready to run. With no `source` it starts in an empty folder."""

    id: str
    prompt: str
    source: sources.Source | None
    setup: str
    check: str
    allowed_tools: Sequence[str]
    expected_commands: Sequence[str]
    timeout: float
    commit: str = ""  # as the user wrote it
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Workspace:
    """The clone. Neither its path nor its commands' environment depends on the arm."""

    job: Job
    folder: Path
    stack: ExitStack

    def shell(self, command: str) -> Ended:
        environment = {**neutral_environment(), **self.job.variables}
        line = ["sh", "-c", f"exec 2>&1\n{command}"]
        return processes.run(
            self.stack, line, self.folder, environment, self.job.timeout
        ).or_interrupt()


@contextmanager
def workspace(job: Job) -> Iterator[Workspace]:
    with processes.private_folder() as top, ExitStack() as stack:
        folder = top / (job.source.name if job.source else "project")
        job.source.clone(folder) if job.source else folder.mkdir()
        yield Workspace(job, folder, stack)


@dataclass(frozen=True)
class Launch:
    """The host with one arm's profile and ledger, which last as long as this does."""

    command: list[str]
    environment: dict[str, str]
    folder: Path

    def outputs(self) -> dict[str, bytes]:
        found = {}
        tops = {TRANSCRIPTS: "profile/projects", LEDGER: "home/ledger"}
        for prefix, top in ((prefix, self.folder / top) for prefix, top in tops.items()):
            for path in sorted([*top.rglob("*.jsonl"), *top.rglob("tool-results/*")]):
                if path.is_file():
                    found[prefix + path.relative_to(top).as_posix()] = path.read_bytes()
        return found


class Runner:
    """All that the runs of one trial share."""

    def __init__(self, user: UserProfile, model: str | None) -> None:
        self.user, self.model, self.host = user, model, program.find()
        self.redactor = Redactor()
        self.redactor.add([*user.secrets(), *user.helper_key()])

    @contextmanager
    def launch(self, arm: Arm, clone: Path, repo: str = "") -> Iterator[Launch]:
        with processes.private_folder() as top:
            environment = {
                **neutral_environment(),
                **self.user.write(top / "profile", clone, repo, trims=arm.has_trims),
                **arm.write_home(top / "home", clone, repo),
                "TE_PYTHON": sys.executable,
                "CLAUDE_CODE_TMPDIR": str(top),
                "DISABLE_AUTOUPDATER": "1",
            }
            command = [self.host, *(["--model", self.model] if self.model else [])]
            for root in (*self.user.plugins, paths.plugin_root()):
                command += ["--plugin-dir", root]
            try:
                yield Launch(command, environment, top)
            finally:
                processes.end_those_with("CLAUDE_CONFIG_DIR", environment["CLAUDE_CONFIG_DIR"])

    def attempt(self, job: Job, arm: Arm, over_cap: Callable[[Launch], bool]) -> Result:
        outputs: dict[str, bytes] = {}
        result = Result(details={"profile": self.user.fingerprint()}, seconds=0)
        try:
            with workspace(job) as place:
                result.failure = self._steps(place, arm, over_cap, outputs, result)
        except KeyboardInterrupt:
            if not outputs.keys() - {"setup"}:
                raise
            result.failure = INTERRUPTED  # it was paid for, so it is kept
        self.redactor.add(self.user.secrets())
        result.outputs = {name: self.redactor.clean(data) for name, data in outputs.items()}
        result.hit_deadline = result.failure in (TIMEOUT, GRADER_TIMEOUT)
        return result

    def _steps(
        self,
        place: Workspace,
        arm: Arm,
        over_cap: Callable[[Launch], bool],
        outputs: dict[str, bytes],
        result: Result,
    ) -> str | None:
        """Fill in `outputs` and `result`, and return the name of a failure."""
        job = place.job
        if job.setup:
            setup = place.shell(job.setup)
            outputs["setup"] = setup.stdout
            if setup.exit_code or setup.stopped:
                return SETUP_FAILED

        repo = job.source.repo if job.source else ""
        with self.launch(arm, place.folder, repo) as launch, ExitStack() as stack:
            tools = ["--allowedTools", *job.allowed_tools] if job.allowed_tools else []
            agent = processes.run(
                stack,
                [*launch.command, "-p", "--output-format", "json", *tools],
                place.folder,
                {**launch.environment, **job.variables},
                job.timeout,
                stdin=job.prompt.encode(),
                stop_for=lambda: TOKEN_CAP if over_cap(launch) else None,
            )
            outputs.update(launch.outputs(), stdout=agent.stdout, stderr=agent.stderr)
        result.seconds, result.details["exit_code"] = agent.seconds, agent.exit_code
        if job.source:
            outputs["changes"] = sources.changes(place.folder, job.source.commit)
        if agent.stopped:
            return agent.stopped
        if agent.exit_code or host_result(agent.stdout).get("is_error"):
            return HOST_ERROR

        if job.check:  # by now the profile and the ledger are gone
            place.folder.mkdir(exist_ok=True)  # an agent may have deleted it
            grader = place.shell(job.check)
            outputs["check"] = grader.stdout
            if grader.stopped:
                return GRADER_TIMEOUT
            result.details["check_exit_code"] = grader.exit_code
        return None


def host_result(stdout: bytes) -> dict[str, object]:
    """The object that `claude -p` prints last. A wrapper script may print around it."""
    rows = map(jsonl.parse, reversed(stdout.splitlines()))
    return next((row for row in rows if row and row.get("type") == "result"), {})
