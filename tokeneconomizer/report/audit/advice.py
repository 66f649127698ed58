"""The commands and settings that would have avoided most, of those that the user can still try.

tests/e2e/test_audit.py and the tests of each mechanism try them on the real host.
"""

import json
import os
from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from heapq import nlargest
from typing import NamedTuple

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, rounded
from tokeneconomizer.claude import configured, models
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.cost import requests, trace
from tokeneconomizer.cost import unused as trims
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.forecast import BASELINE
from tokeneconomizer.cost.history import Progress
from tokeneconomizer.cost.trace import Account
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.weights import weighted
from tokeneconomizer.report import tuning
from tokeneconomizer.report.table import first_few
from tokeneconomizer.report.usage import UsageLine, UsageReport
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Compression, Loops

HOLD = "te config set cold_cache.hold true"
NOTHING = "nothing to change"
UNREAD = "run te audit in a terminal"
_LEAST_SHARE = 0.002  # Advice that avoids less is not worth the reader's attention.
_LATELY = 3 * 86_400  # A model that was last used before that is no longer chosen.
_HIGH_EFFORTS = ("high", "xhigh", "max")
_CARRIED = (trace.TOOL_OUTPUT, trace.INPUTS, trace.THINKING, trace.REPLIES, trace.PROMPTS)


class Advice(NamedTuple):
    do: str  # the sentence opens with it
    action: str  # the line to type
    avoids: float  # effective tokens
    share: float  # of the cost
    targets: Container[Account | str]  # the lines, or whole parts, that it makes smaller
    condition: str = ""  # on which the figure rests, as the end of that sentence
    remark: str = ""
    of: str = "of this cost"
    in_tokens: bool = True  # or else the same tokens only cost less

    @property
    def why(self) -> str:
        gain = f"{self.share:.1%} off this cost"
        if self.in_tokens:
            gain = f"{rounded(self.avoids)} tokens less, {self.share:.1%} {self.of}"
        said = ", ".join(filter(None, [f"{self.do}: about {gain}", self.condition]))
        return f"{said}. {self.remark}".strip()


def ranked(
    ledger: Index, usage: UsageReport, bill: Bill, deadline: float, progress: Progress
) -> list[Advice]:
    plugins = dict(configured.enabled_plugins(os.getcwd()))
    latest = usage.sessions.get(bill.latest.session) if bill.latest else None
    # The plugin is running if it is installed, or its hooks ran in the latest session.
    running = paths.NAME in plugins or bool(latest and latest[0] != "inactive")
    found: list[Advice] = []
    with suppress(UserError):  # With broken host settings te trim would refuse; te doctor says how.
        running = running or bool(registration.installed_hooks())
        if bill.latest and bill.latest.offered:
            found += _trim(ledger, bill, deadline, progress)
    found += nlargest(1, _lower_effort(bill, usage.total), key=lambda each: each.share)
    found += _default_model(bill, usage.total)
    if models.FAST in sums.last_premium(ledger, usage.selection).split():
        found.append(_without_fast_mode(bill, usage.total))
    if running:
        found += _for_the_plugin(bill, sums.stood_down(ledger, usage.selection))
    else:
        targets = trace.PREFIX, *_CARRIED
        found.append(
            _profile(bill, "Install the plugin", "te install", profile.in_force(), targets)
        )
    worthwhile = (each for each in found if each.share > _LEAST_SHARE)
    return sorted(worthwhile, key=lambda each: -each.share)


def action(advice: list[Advice], account: Account) -> str:
    fitting = (
        each.action for each in advice if account in each.targets or account[0] in each.targets
    )
    return next(fitting, NOTHING)


def _trim(ledger: Index, bill: Bill, deadline: float, progress: Progress) -> Iterator[Advice]:
    history = trims.ToolHistory(deadline)
    history.read_from(ledger, progress, trims.LEAST_SESSIONS, bill.history)
    if not history.complete or history.unopened:
        return
    found = history.findings(user_settings.read(), trims.LEAST_SESSIONS, ())
    unused = {(trace.PREFIX, *each.piece) for each in found.proposed}
    avoids = sum(bill.cost_at(each.piece, each.bytes) for each in found.proposed)
    do = f"Take out {len(unused)} tools, skills or MCP servers that you never use"
    yield _of_parts(bill, do, "te trim --apply", avoids, unused)


def _in_use(bill: Bill) -> dict[str, str]:
    """The main agent's models towards the period's end, each with its latest effort."""
    end = max((ended for ended, _ in bill.last_used.values()), default=0)
    return {m: effort for m, (ended, effort) in bill.last_used.items() if end - ended < _LATELY}


def _lower_effort(bill: Bill, used: UsageLine) -> Iterator[Advice]:
    """The setting is one model's, and so only that model's thinking counts."""
    lines = used.split()
    for model, effort in _in_use(bill).items():
        if effort in _HIGH_EFFORTS and bill.inputs.effort(model) in (None, *_HIGH_EFFORTS):
            avoids = sum(bill.tally.thinking[model, each] for each in _HIGH_EFFORTS) / 2
            own = lines.get(model, used)
            weight = own.weighted / (own.effective or 1)
            yield Advice(
                f"Lower {models.short_name(model)}'s effort to medium",
                json.dumps({"modelSettings": {model: {"effortLevel": "medium"}}})[1:-1],
                avoids,
                avoids * weight / (bill.weighted_total or 1),
                (trace.THINKING, trace.OUTPUT),
                "if that halves its thinking",
                "It may solve less. In Claude Code's settings.json:",
            )


def _default_model(bill: Bill, used: UsageLine) -> Iterator[Advice]:
    """The same work on the default model, where one in use costs more."""
    in_use, default, gains = _in_use(bill), models.named(models.DEFAULT), Counter[str]()
    for (model, premium, size), tokens in used.by_tariff.items():
        if model in in_use and (own := models.named(model)).weight > default.weight:
            region = premium.replace(models.FAST, "")  # fast mode has advice of its own
            cost, moved = (
                weighted({(name, region, size): tokens}, bill.tally.weights)
                for name in (model, models.DEFAULT)
            )
            # An older model makes fewer tokens of the same text.
            more_tokens = own.bytes_per_token / default.bytes_per_token
            gains.update({models.short_name(model): cost - moved * more_tokens})
    if names := [name for name, _ in (+gains).most_common()]:
        do = f"Use {models.short_name(models.DEFAULT)} in place of {first_few(names, 3)}"
        advice = _for_less(bill, do, "/model opus", (+gains).total())
        yield advice._replace(condition="if it works the same way", remark="It may solve less.")


def _without_fast_mode(bill: Bill, used: UsageLine) -> Advice:
    gain = sum(
        weighted({tariff: tokens}, bill.tally.weights) * (1 - 1 / models.named(tariff[0]).fast)
        for tariff, tokens in used.by_tariff.items()
        if models.FAST in tariff[1].split()
    )
    advice = _for_less(bill, "Switch fast mode off", "/fast off", gain)
    return advice._replace(remark="Answers take longer.")


def _for_less(bill: Bill, do: str, action: str, gain: float) -> Advice:
    """The same tokens at a lower price. `gain` is weighted."""
    share = gain / (bill.weighted_total or 1)
    return Advice(do, action, share * bill.total, share, (), in_tokens=False)


def _profile(
    bill: Bill, do: str, action: str, name: str, targets: Container[str], against: str = BASELINE
) -> Advice:
    share, avoids = tuning.share(bill, name, against), bill.forecast.avoided(name, against=against)
    return Advice(
        do, action, avoids, share.part / (share.whole or 1), targets, of=tuning.OF_BASELINE
    )


def _for_the_plugin(bill: Bill, stood_down: int) -> Iterator[Advice]:
    """`stood_down` counts the results that passed whole beside another hook."""
    current, best = profile.in_force(), tuning.recommended(bill)
    if best and not profile.from_environment():
        do = f"Change the profile from {current} to {best}"
        yield _profile(bill, do, f"te tune --apply {best}", best, _CARRIED, current)
    hold = bill.tally.hold
    if not hold.on:
        idle = [(trace.REWRITES, "cause", requests.IDLE)]
        do = "Hold a prompt that comes after a large cache has expired"
        condition = f"if you then take the offer of /clear ({plural(hold.prompts, 'time')})"
        yield _of_parts(bill, do, HOLD, hold.avoidable, idle)._replace(condition=condition)
    if not settings.get(Loops).stop:
        looping = {a: n for a, n in bill.tally.tokens.items() if a[0] == trace.LOOPS}
        do, command = "Stop a turn that repeats a failing command", "te config set loops.stop true"
        stop = _of_parts(bill, do, command, sum(looping.values()), [*looping, trace.LOOPS])
        yield stop._replace(condition="at most")
    compression = settings.get(Compression)
    shortened = [(trace.TOOL_OUTPUT, trace.COMMAND, name) for name in bill.outputs.avoidable]
    if not mechanisms.in_force("compression"):
        do, switch, remark = "Switch compression on", "enabled", ""
    elif stood_down and not compression.beside_other_hooks:
        do = (
            f"Compress beside the other hook, for which {plural(stood_down, 'result')} passed whole"
        )
        switch, remark = "beside_other_hooks", "Only if that hook redacts nothing:"
    else:
        return
    command = f"te config set compression.{switch} true"
    compress = _of_parts(bill, do, command, bill.outputs.carried_tokens, shortened)
    yield compress._replace(remark=remark)


def _of_parts(
    bill: Bill, do: str, action: str, avoids: float, targets: Collection[Account | str]
) -> Advice:
    """Its tokens weigh what those of its targets do."""
    own = [account for account in bill.tally.tokens if account in targets] or bill.tally.tokens
    tokens, cost = (sum(kept[each] for each in own) for kept in (bill.tally.tokens, bill.weighted))
    return Advice(do, action, avoids, avoids * cost / (tokens * bill.weighted_total or 1), targets)
