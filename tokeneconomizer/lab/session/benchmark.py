"""Playing each scenario in both arms, and keeping what the host, plugin and server made of it."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import orjson

from tokeneconomizer.base import paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.install import target
from tokeneconomizer.lab import cleanup, driver, processes
from tokeneconomizer.lab.ab import evidence
from tokeneconomizer.lab.ab.arms import CONTROL, PLUGIN
from tokeneconomizer.lab.ab.attempt import HOME, HOST_ERROR, PROFILE, outputs_in
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Slot
from tokeneconomizer.lab.session import clock, pauses, script, server
from tokeneconomizer.lab.session.model import ScriptedModel
from tokeneconomizer.lab.session.script import Script, ScriptStep, SessionShape

KIND = "session"
ARMS = (CONTROL, PLUGIN)
BILL, FIRST_REQUEST, LAST_REQUEST, CLOCK = "bill", "first_request", "last_request", "clock"
OFF_SCRIPT, TOOL_FAILED = "off_script", "tool_failed"
_SECONDS_TO_START, _SECONDS_A_STEP = 120, 10

Advance = Callable[[int], None]


def start(
    folder: Path,
    scenarios: Mapping[str, SessionShape],
    seeds: Iterable[int],
    name: str,
    paid_by: str | None = None,
) -> StoredRun:
    """`name` is the plugin arm's profile. With `paid_by`, one of pauses.PLANS, there are pauses.

    Nothing is written unless both arms work.
    """
    host = target.find_program()
    config = {"profile": name, "model": script.MODEL, "host": target.version_of(host)}
    config |= {"pauses": paid_by} if paid_by else {}
    _check_arms(host, config)
    cases = [
        CorpusCase(id=f"{key}-{seed}", input={"scenario": key, "seed": seed, **scenario._asdict()})
        for key, scenario in scenarios.items()
        for seed in dict.fromkeys(seeds)
    ]
    plan = [Slot(case.id, arm) for case in cases for arm in ARMS]
    return StoredRun.start(folder, KIND, cases, config, plan)


def steps_left(run: StoredRun) -> int:
    with processes.private_folder() as project:
        return sum(len(_draw(run.cases[slot.case], project).steps) for slot in run.pending())


def execute(run: StoredRun, advance: Advance) -> None:
    host, config = target.find_program(), run.manifest.config

    def perform(slot: Slot, case: CorpusCase) -> CallResult:
        with processes.private_folder() as project:
            return _play(host, _draw(case, project), project, slot.variant, config, advance)

    with processes.signals_as_interrupts():
        run.execute(perform)


def _draw(case: CorpusCase, project: Path) -> Script:
    scenario = SessionShape(*(case.input[name] for name in SessionShape._fields))
    drawn = script.draw(scenario, case.input["seed"], project)
    pauses.add(drawn, case.id)
    return drawn


def _check_arms(host: str, config: Json) -> None:
    look = server.tool("Bash", command='echo "mod=${TE_MOD:+running}"')
    done = ScriptStep("", server.say("Done."), pause=1)
    probe = Script([ScriptStep("Look at the environment.", look), done])
    for arm in ARMS:
        with processes.private_folder() as project:
            result = _play(host, probe, project, arm, config, lambda _: None)
        if result.failure:
            said = processes.output_tail(result.outputs["stderr"] or result.outputs["stdout"])
            raise UserError(f"{host} cannot play a script ({result.failure}: {said})")
        if CLOCK in result.outputs and not orjson.loads(result.outputs[CLOCK]):
            raise UserError(f"{host} did not run the mod that moves its clock; leave out --pauses")
        found = evidence.of_outputs(result.outputs)
        has_mod = b"mod=running" in result.outputs[LAST_REQUEST]
        if arm == CONTROL and (found.records or has_mod):
            raise UserError("the plugin is active in the control; let TE_DISABLE reach the host")
        if arm == PLUGIN and not (found.of_kind("session") and has_mod):
            silent = "its mod" if found.records else "its hooks"
            cause = ", ".join(found.faults()) or f"the host did not run {silent}"
            raise UserError(f"the plugin is not active in the plugin arm ({cause}); run te doctor")


def _play(
    host: str, played: Script, project: Path, arm: str, config: Json, advance: Advance
) -> CallResult:
    played.write_project()
    profile, began = config["profile"], time.time()
    command = [host, "--model", script.MODEL, "--plugin-dir", paths.plugin_root()]
    command += ["--allowedTools", "Bash,Read,Write"]
    timeout = _SECONDS_TO_START + _SECONDS_A_STEP * len(played.steps)
    with processes.private_folder() as top, ExitStack() as stack:
        moved = stack.enter_context(clock.running()) if "pauses" in config else None
        command += moved.options if moved else ()
        model = ScriptedModel(played, advance, moved)
        url = stack.enter_context(server.serve(model.answer))
        environment = server.sealed_env(top, url) | {
            "CLAUDE_CONFIG_DIR": str(top / PROFILE),
            "CLAUDE_CODE_TMPDIR": str(top),
            **pauses.PLANS[config.get("pauses", pauses.SUBSCRIPTION)].variables,
            "OLLAMA_HOST": url,  # so that no local model answers a prompt
            "TE_HOME": str(top / HOME),
            "TE_PYTHON": sys.executable,
            **({"TE_PROFILE": profile} if arm == PLUGIN else {"TE_DISABLE": "1"}),
        }
        try:
            ended = driver.converse(command, model.prompts(), project, environment, timeout)
        finally:
            cleanup.end_those_with("CLAUDE_CONFIG_DIR", environment["CLAUDE_CONFIG_DIR"])
        ended.or_interrupt()
        outputs = outputs_in(top) | {
            BILL: orjson.dumps([line._asdict() for line in model.bill]),
            FIRST_REQUEST: orjson.dumps(model.first_request),
            LAST_REQUEST: orjson.dumps(model.last_request),
            "stdout": ended.stdout,
            "stderr": ended.stderr,
        }
    if moved:
        for name in (name for name in outputs if name.endswith(".jsonl")):
            outputs[name] = pauses.retimed(outputs[name], moved.moves, began, time.time())
        outputs[CLOCK] = orjson.dumps([move._asdict() for move in moved.moves[1:]])
    failure = ended.stopped or _failure(ended, model, played)
    return CallResult(outputs, failure, failure == processes.TIMEOUT, seconds=ended.seconds)


def _failure(ended: processes.ProcessResult, model: ScriptedModel, played: Script) -> str | None:
    if ended.exit_code or any(result.get("is_error") for result in driver.results_in(ended.stdout)):
        return HOST_ERROR
    if model.played < len(played.steps):
        return OFF_SCRIPT
    return TOOL_FAILED if any(line.failed_calls for line in model.bill) else None
