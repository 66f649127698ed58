"""A trial: its order of runs, and making them until they are done or something stops it."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.ab import attempt, evidence, killed, redaction, results, score, setups
from tokeneconomizer.lab.ab.arms import CONTROL, PLUGIN, SECOND_CONTROL, Arm
from tokeneconomizer.lab.ab.attempt import Job, Launch, Runner
from tokeneconomizer.lab.ab.results import TrialRun
from tokeneconomizer.lab.ab.sources import Sources
from tokeneconomizer.lab.ab.tasks import Task
from tokeneconomizer.lab.processes import INTERRUPTED
from tokeneconomizer.lab.run import MANIFEST, RAW, CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Slot, StoredCall

KIND = "ab"


@dataclass(frozen=True)
class Design:
    """What a trial fixes beforehand. With no `seed`, the order alternates."""

    pairs: int = 1
    seed: int | None = None
    aa: bool = False
    mechanism: str | None = None
    model: str | None = None
    scenarios: bool = False
    profile: str | None = None  # the plugin arm's, in place of the user's own
    against: str | None = None  # the control's. With none, it has the plugin off.

    @property
    def arms(self) -> tuple[Arm, Arm]:
        control = Arm(CONTROL, profile=self.against)
        if self.aa:
            return control, Arm(SECOND_CONTROL, profile=self.against)
        return control, Arm(PLUGIN, self.mechanism, self.profile)

    def config(self) -> dict[str, Any]:
        """Unchosen profiles are left out, so that a trial begun by an older release resumes."""
        unchosen = [name for name in ("profile", "against") if not getattr(self, name)]
        return {name: value for name, value in asdict(self).items() if name not in unchosen}

    def plan(self, ids: Sequence[str]) -> list[Slot]:
        """A pair's runs are adjacent, and each arm goes first equally often, in each task too.

        The very first run finds the cache cold. Alternation gives that cost to the plugin arm.
        """
        seeded = random.Random(self.seed)
        pairs = []
        for number, name in enumerate(ids):
            leaders = [(number + repeat + 1) % 2 for repeat in range(self.pairs)]
            if self.seed is not None:
                seeded.shuffle(leaders)
            pairs += [(repeat, number, name, leader) for repeat, leader in enumerate(leaders)]
        pairs.sort()
        if self.seed is not None:
            seeded.shuffle(pairs)
        return [
            Slot(name, self.arms[side].name, repeat)
            for repeat, _, name, leader in pairs
            for side in (leader, 1 - leader)
        ]


def jobs_for(tasks: Sequence[Task], sources: Sources, folder: Path) -> list[Job]:
    """A trial that is being resumed keeps its commits, wherever the branches have moved since."""
    earlier = StoredRun(folder).cases if (folder / MANIFEST).exists() else {}
    jobs = []
    for task in tasks:
        began = earlier[task.id].input if task.id in earlier else {}
        commit = began["commit"] if began.get("asked_commit") == task.commit else task.commit
        try:
            source = sources.get(task.repo, commit)
        except UserError as error:
            raise UserError(f"task {task.id}: {error}") from None
        asked = {name: value for name, value in task if name != "repo"}
        jobs.append(Job(source=source, **asked))
    return jobs


class Trial:
    def __init__(self, folder: Path, jobs: Sequence[Job], design: Design, runner: Runner) -> None:
        """This writes nothing. It checks that an existing folder holds this very trial."""
        self.folder, self.design, self.runner = folder, design, runner
        self.jobs = {job.id: job for job in jobs}
        self.plan = design.plan(list(self.jobs))
        self.run = self._start() if (folder / MANIFEST).exists() else None
        if not self.run and folder.exists() and {p.name for p in folder.iterdir()} - {RAW}:
            raise UserError(f"{folder} is not empty and holds no trial; name a new folder")
        self.made: list[TrialRun] = []  # Every try so far, once they have been read.
        self._began_with: setups.Setup | None = None

    @property
    def spent(self) -> float:
        return sum(each.last_try for each in self.made)

    def pending(self) -> list[Slot]:
        return self.run.pending() + _cut_short(self.run) if self.run else self.plan

    def setup(self) -> setups.Setup:
        used = {job.source.template: job.source for job in self.jobs.values() if job.source}
        return setups.in_force(self.runner.user, self.design.arms[1], used.values())

    def read_made(self) -> None:
        self.made = [results.of_call(self.run, call) for call in self.run.calls] if self.run else []

    def resume(self) -> None:
        """Recover a run that was killed, and refuse to go on under another set-up."""
        if not (run := self.run):
            return
        killed.recover(run, self.runner)
        self.read_made()
        # The set-up may still change if the model never answered under it.
        paid = (m.call for m in self.made if m.figures.answered or m.call.failure == attempt.KILLED)
        self._began_with = next(filter(None, map(setups.of_call, paid)), None)
        self._same_setup(run)

    def _same_setup(self, run: StoredRun) -> setups.Setup:
        now = self.setup()
        if changes := now.changes_since(self._began_with or now):
            raise UserError(
                f"your set-up changed after {progress(run)}, so the arms are no longer the same: "
                f"{'; '.join(changes)}. Change it back to resume, or name a new folder."
            )
        return now

    def execute(
        self,
        cap: int | None,
        before_run: Callable[[int, str], None],
        after_run: Callable[[TrialRun], None],
    ) -> StoredRun:
        """Make the pending runs. Raises UserError where it stops early."""
        run = self.run = self._start()
        arms = {arm.name: arm for arm in self.design.arms}
        self.resume()
        unanswered: list[StoredCall] = []

        def over_cap(launch: Launch) -> bool:
            if cap is None:
                return False
            so_far = score.figures(evidence.of_outputs(attempt.outputs_in(launch.folder)), [])
            return self.spent + so_far.at_least() > cap

        def perform(slot: Slot, _: CorpusCase) -> CallResult:
            setup, arm = self._same_setup(run), arms[slot.variant]
            self._began_with = self._began_with or setup
            before_run(len(run.counted()) + 1, slot.label)
            details = self.runner.details(arm) | {setups.KEY: setup.model_dump()}
            under_way = partial(killed.under_way, run, self.runner, slot, details)
            result = self.runner.attempt(self.jobs[slot.case], arm, over_cap, under_way)
            result.details |= details
            return result

        def after_each(_: int) -> None:
            killed.forget(run)
            self.made.append(latest := results.of_call(run, run.calls[-1]))
            after_run(latest)
            call, found = latest.call, latest.figures
            if call.failure == INTERRUPTED:
                raise KeyboardInterrupt
            if call.failure == attempt.HOST_ERROR and not found.answered:
                unanswered.append(call)
                _stop_if_unreachable(run, unanswered)
            else:
                unanswered.clear()
            self._keep_cap(run, cap, counted=found.usage_known or not found.answered)

        _repeat_cut_short(run)
        try:
            self._keep_cap(run, cap, counted=True)
            run.execute(perform, after_each)
        except KeyboardInterrupt:
            _repeat_cut_short(run)
            raise UserError(f"interrupted after {progress(run)}. {resume_advice(run)}") from None
        return run

    def _keep_cap(self, run: StoredRun, cap: int | None, *, counted: bool) -> None:
        _repeat_cut_short(run)
        if cap is None or run.finished:
            return
        if self.spent >= cap:
            raise UserError(
                f"stopped at the token cap after {progress(run)}: {self.spent:,.0f} effective "
                f"tokens of {cap:,}. {resume_advice(run)} and a higher --max-tokens"
            )
        if not counted:
            raise UserError(
                f"stopped after {progress(run)}: the last one's usage is unknown, so the token "
                f"cap cannot be kept. {resume_advice(run)} and no --max-tokens"
            )

    def _start(self) -> StoredRun:
        cases = [self._case(job) for job in self.jobs.values()]
        return StoredRun.start(self.folder, KIND, cases, self.design.config(), self.plan)

    def _case(self, job: Job) -> CorpusCase:
        redactor, repo = self.runner.redactor, job.source.repo if job.source else ""
        checks = [turn.check for turn in job.prompts]
        redactor.add(redaction.secrets_in([repo, job.setup, job.check, *checks]))
        texts = {"repo": repo, "prompt": job.prompt, "setup": job.setup, "check": job.check}
        asked: dict[str, object] = {
            **{name: redactor.clean_text(text) for name, text in texts.items()},
            "asked_commit": job.commit,
            "commit": job.source and job.source.commit,
            "allowed_tools": list(job.allowed_tools),
            "timeout": job.timeout,
        }
        if job.prompts:
            asked["prompts"] = [
                {name: redactor.clean_text(text) for name, text in turn} for turn in job.prompts
            ]
        return CorpusCase(
            id=job.id, input=asked, expected={"commands": list(job.expected_commands)}
        )


def progress(run: StoredRun) -> str:
    return f"{len(run.counted()):,} of {len(run.manifest.plan):,} runs"


def resume_advice(run: StoredRun) -> str:
    return f"To resume, give the same command with --out {run.folder}"


def _cut_short(run: StoredRun) -> list[Slot]:
    """Runs that were ended from outside. They are made again, and their tokens still count."""
    ours = (INTERRUPTED, attempt.TOKEN_CAP, attempt.KILLED)
    return [slot for slot, call in run.counted().items() if call.failure in ours]


def _repeat_cut_short(run: StoredRun) -> None:
    if slots := _cut_short(run):
        run.rerun(slots, "runtime")


def _stop_if_unreachable(run: StoredRun, unanswered: list[StoredCall]) -> None:
    """Stop after two unanswered runs in a row: the key or model is wrong, or the quota spent.

    Each is given one more try. If it fails again, that counts.
    """
    retried = {slot for r in run.manifest.reruns if r.cause == "provider" for slot in r.slots}
    slots = [call.slot for call in unanswered if call.slot not in retried]
    if len(slots) >= 2:
        run.rerun(slots, "provider")
        said = attempt.failure_message(run, unanswered[-1])
        raise UserError(f"the model answered neither of two runs ({said}). {resume_advice(run)}")
