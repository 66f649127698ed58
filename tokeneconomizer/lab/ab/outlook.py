"""What is said before a trial: about what it will cost, and what it can find."""

from collections.abc import Mapping, Sequence

from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import stats
from tokeneconomizer.lab.runformat import Slot

TOKENS_A_PROMPT = 230_000  # effective; docs/trials.md says where it is from
PAIR_SPREAD = 0.3  # assumed: the deviation of a pair's difference, as a share of the control


def cost(
    pending: Sequence[Slot], prompts: Mapping[str, int], made: Sequence[tuple[str, float]]
) -> str:
    """`prompts` is each task's number of them. `made` has the task and tokens of finished runs."""
    to_ask = sum(prompts[slot.case] for slot in pending)
    if made:
        each = sum(tokens for _, tokens in made) / sum(prompts[task] for task, _ in made)
        basis = f"as in the {plural(len(made), 'run')} made so far"
    else:
        each = TOKENS_A_PROMPT
        basis = "the mean of public sessions; yours may take several times more or less"
    return (
        f"Expect about {_rounded(each * to_ask)} effective tokens: {plural(to_ask, 'prompt')} at "
        f"{_rounded(each)} each, {basis}."
    )


def reach(tasks: int, pairs_each: int) -> str:
    pairs = tasks * pairs_each
    if (effect := stats.detectable(PAIR_SPREAD, pairs)) is None:
        return f"{plural(pairs, 'pair')} can detect no effect: a result takes {stats.MIN_PAIRS}."
    scope = ", on these tasks only" * (tasks < stats.MIN_PAIRS)
    return (
        f"{pairs:,} pairs can detect a difference of about {effect:.0%} in tokens four times in "
        f"five{scope}, if two runs of a task differ by about {PAIR_SPREAD:.0%} and both pass. "
        "Failed runs make that much harder."
    )


def _rounded(tokens: float) -> str:
    return f"{float(f'{tokens:.2g}'):,.0f}"
