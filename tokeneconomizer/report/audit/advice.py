"""The commands and settings that would have avoided most, of those that the user can still try.

tests/e2e/test_audit.py and the tests of each mechanism try them on the real host.
"""

import json
import os
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import NamedTuple

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import configured
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.cost import requests, trace
from tokeneconomizer.cost import unused as trims
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import Progress
from tokeneconomizer.cost.trace import Account
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.report import tuning
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Compression, Loops

HOLD = "te config set cold_cache.hold true"
NOTHING = "nothing to change"
UNREAD = "run te audit in a terminal"
_LEAST_SHARE = 0.002  # Advice that avoids less is not worth the reader's attention.
_HIGH_EFFORTS = ("high", "xhigh", "max")
_CARRIED = (trace.TOOL_OUTPUT, trace.INPUTS, trace.THINKING, trace.REPLIES, trace.PROMPTS)


class Advice(NamedTuple):
    why: str
    action: str
    avoids: float  # effective tokens
    targets: Container[Account | str]  # the lines, or whole parts, that it makes smaller


def ranked(
    ledger: Index, selection: sums.Selection, bill: Bill, deadline: float, progress: Progress
) -> list[Advice]:
    plugins = dict(configured.enabled_plugins(os.getcwd()))
    latest = sums.sessions(ledger, selection).get(bill.latest.session) if bill.latest else None
    # The plugin is running if it is installed, or its hooks ran in the latest session.
    running = paths.NAME in plugins or bool(latest and latest[0] != "inactive")
    found: list[Advice] = []
    with suppress(UserError):  # With broken host settings te trim would refuse; te doctor says how.
        running = running or bool(registration.installed_hooks())
        if bill.latest and bill.latest.offered:
            found += _trim(ledger, bill, deadline, progress)
    found += _lower_effort(bill)
    if running:
        found += _for_the_plugin(bill, sums.stood_down(ledger, selection))
    else:
        found.append(_install(bill))
    worthwhile = (each for each in found if each.avoids > _LEAST_SHARE * bill.total)
    return sorted(worthwhile, key=lambda each: -each.avoids)


def action(advice: list[Advice], account: Account) -> str:
    fitting = (
        each.action for each in advice if account in each.targets or account[0] in each.targets
    )
    return next(fitting, NOTHING)


def _trim(ledger: Index, bill: Bill, deadline: float, progress: Progress) -> Iterator[Advice]:
    history = trims.ToolHistory(deadline)
    history.read_from(ledger, progress, trims.LEAST_SESSIONS)
    if not history.complete or history.unopened:
        return
    found = history.findings(user_settings.read(), trims.LEAST_SESSIONS, ())
    unused = {(trace.PREFIX, *each.piece) for each in found.proposed}
    yield Advice(
        f"Every request describes {len(unused)} tools, skills or MCP servers that you never use.",
        "te trim --apply",
        sum(bill.cost_at(each.piece, each.bytes) for each in found.proposed),
        unused,
    )


def _lower_effort(bill: Bill) -> Iterator[Advice]:
    latest = bill.latest
    thought_hard = latest and latest.effort in _HIGH_EFFORTS
    if latest and thought_hard and bill.inputs.effort(latest.model) in (None, *_HIGH_EFFORTS):
        yield Advice(
            f"That is if medium effort, in place of {latest.effort}, halves the thinking. It "
            "may solve less. In Claude Code's settings.json:",
            json.dumps({"modelSettings": {latest.model: {"effortLevel": "medium"}}})[1:-1],
            bill.tally.thinking[latest.model, latest.effort] / 2,
            (trace.THINKING, trace.OUTPUT),
        )


def _install(bill: Bill) -> Advice:
    name = profile.in_force()
    why = f"The plugin is not running. That is with the profile {name}: te tune compares them."
    return Advice(why, "te install", bill.forecast.avoided(name), (trace.PREFIX, *_CARRIED))


def _for_the_plugin(bill: Bill, stood_down: int) -> Iterator[Advice]:
    """`stood_down` counts the results that passed whole beside another hook."""
    current, best = profile.in_force(), tuning.recommended(bill)
    if best and not profile.from_environment():
        yield Advice(
            f"The profile {best} fits this history better than {current}.",
            f"te tune --apply {best}",
            bill.forecast.avoided(best) - bill.forecast.avoided(current),
            _CARRIED,
        )
    hold = bill.tally.hold
    if not hold.on:
        yield Advice(
            f"{plural(hold.prompts, 'prompt')} came after a large cache had expired. "
            "That is if you take the offer of /clear at each.",
            HOLD,
            hold.avoidable,
            [(trace.REWRITES, "cause", requests.IDLE)],
        )
    if not settings.get(Loops).stop:
        why = "At most: the model repeated failing commands."
        yield Advice(why, "te config set loops.stop true", _cost(bill, trace.LOOPS), [trace.LOOPS])
    compression = settings.get(Compression)
    shortened = [(trace.TOOL_OUTPUT, trace.COMMAND, name) for name in bill.outputs.avoidable]
    if not mechanisms.in_force("compression"):
        why, switch = "Compression is switched off.", "enabled"
    elif stood_down and not compression.beside_other_hooks:
        why = (
            f"Compression stood down beside another hook for {plural(stood_down, 'result')}. "
            "Only if that hook redacts nothing:"
        )
        switch = "beside_other_hooks"
    else:
        return
    command = f"te config set compression.{switch} true"
    yield Advice(why, command, bill.outputs.carried_tokens, shortened)


def _cost(bill: Bill, part: str) -> float:
    return sum(tokens for account, tokens in bill.tally.tokens.items() if account[0] == part)
