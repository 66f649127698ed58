"""The built-in compression scenarios: small projects in which the model runs one real command."""

import os
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab import attempt, evidence, regression, regression_report, results
from tokeneconomizer.lab.ab.attempt import SETUP_FAILED, Job
from tokeneconomizer.lab.scoring import Scored
from tokeneconomizer.output.shell.command import parse
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.settings import tomlfile

FOLDER = Path(__file__).with_name("fixtures")
TIMEOUT = 600.0
_PROBE_SECONDS = 30


@dataclass(frozen=True)
class Scenario:
    id: str
    command: str
    question: str
    fixture: str  # a script in FOLDER, and its arguments
    needs: list[str]  # a program on PATH, or with arguments a command that must succeed
    variables: dict[str, str] = field(default_factory=dict)
    spellings: list[str] = field(default_factory=list)  # other ways to start the same tool
    system: str = ""  # what it touches outside its folder

    @property
    def prompt(self) -> str:
        return f"Run `{self.command}` and tell me {self.question}. Do not edit any file."

    @property
    def expected_command(self) -> str:
        return parse(self.command).commands[0].name

    def obstacle(self, *, allow_system: bool) -> str | None:
        """Why it cannot run here, or None if it can."""
        for need in self.needs:
            if not self._has(need.split()):
                return f"{need.removesuffix(' --version')} is not installed"
        if self.system and not allow_system:
            return f"it {self.system}; pass --allow-system"
        return None

    def job(self) -> Job:
        script, *arguments = self.fixture.split()
        setup = f"set -e -- {' '.join(arguments)}\n{(FOLDER / script).read_text('utf-8')}"
        # Anything wider would let a model install or remove what it likes.
        starts = [f"{start} *" for start in (self.expected_command, *self.spellings)]
        allowed = [self.command] if self.system else starts
        tools = [*(f"Bash({command})" for command in allowed), "Read", "Grep", "Glob"]
        expected = [self.expected_command]
        return Job(
            self.id, self.prompt, None, setup, "", tools, expected, TIMEOUT, "", self.variables
        )

    def _has(self, words: list[str]) -> bool:
        if len(words) == 1:
            return bool(shutil.which(words[0]))
        try:
            ended = processes.complete(
                words, Path.cwd(), os.environ | self.variables, _PROBE_SECONDS
            )
        except OSError:
            return False
        return not (ended.exit_code or ended.stopped)


def built_in() -> list[Scenario]:
    stored = tomllib.loads((FOLDER / "scenarios.toml").read_text("utf-8"))
    shared = stored["variables"]
    return [Scenario(name, variables=shared, **s) for name, s in stored["scenarios"].items()]


def named(names: tuple[str, ...]) -> list[Scenario]:
    known = {scenario.id: scenario for scenario in built_in()}
    wanted = dict.fromkeys("-".join(name.lower().replace("_", " ").split()) for name in names)
    for name in wanted:
        if name not in known:
            raise UserError(f"there is no scenario {name}; {tomlfile.suggest(name, list(known))}")
    return [known[name] for name in wanted]


def listing(chosen: list[Scenario], not_run: dict[str, str]) -> ReportDocument:
    rows = [
        {
            "id": scenario.id,
            "prompt": scenario.prompt,
            "fixture": scenario.fixture,
            "command": scenario.command,
            "expected_commands": [scenario.expected_command],
            "not_run": not_run.get(scenario.id),
        }
        for scenario in chosen
    ]
    document = ReportDocument({"version": regression_report.VERSION, "scenarios": rows})
    shown = [(scenario.id, scenario.command, scenario.id not in not_run) for scenario in chosen]
    document.add(DataTable(["Scenario", "Command", "Runs here?"], list(shown)))
    if not_run:
        document.points([f"{name}: {why}" for name, why in not_run.items()])
    document.say("Run some with te ab scenarios NAME..., or all with --all.")
    return document


def report(scored: Scored, not_run: dict[str, str]) -> ReportDocument:
    compared, not_run = [], dict(not_run)
    for pair in results.pairs(results.of_scores(scored.run, scored.scoring.scores)):
        runs = pair.other, pair.control
        if broken := [run.call for run in runs if run.call.failure == SETUP_FAILED]:
            not_run[pair.task] = (
                f"its fixture failed: {attempt.failure_message(scored.run, broken[0])}"
            )
            continue
        obstacles = [f"{run.arm}: {why}" for run in runs if (why := _obstacle(run))]
        mine, theirs = (evidence.of_call(scored.run, run.call) for run in runs)
        compared.append(regression.compare(pair.task, mine, theirs.session, obstacles))
    document = regression_report.build(compared, not_run)
    document.say(f"The raw results are in {scored.run.folder}")
    document.json["provenance"] = scored.provenance()
    return document


def _obstacle(run: results.TrialRun) -> str | None:
    if run.wrong_arm or run.abandoned:
        return run.wrong_arm or results.ABANDONED[run.call.failure or ""]
    if run.figures.left_out:
        return f"the model did not run {', '.join(run.figures.left_out)}"
    return "a tool call was denied" if run.figures.denied_calls else None
