"""Which entries of a digest stay, and how much of each. The user's words all stay, at no charge."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tokeneconomizer.base.text import size
from tokeneconomizer.governor import call_lines, digest
from tokeneconomizer.governor.digest_format import (
    CALLS,
    EARLIER_SUMMARY,
    NOTICE,
    PLAN,
    REPLY,
    REPORT,
    SKILL,
    TASKS,
    USER,
    Entry,
    ends,
)

BYTES = 24_000  # 10,000 tokens, even of text as dense as paths and code
_STANDING_SHARE, _ANSWERED_SHARE = 0.5, 0.3
_SHORT_ANSWER_BYTES = 160
_LEAST_BYTES, _QUESTION_BYTES, _WHOLE = 400, 1_200, 10**6
_IN_BETWEEN = "in between"  # a reply that the model's own calls follow

# For each kind, the sizes to which an entry can be cut, each with its weight. One that weighs
# twice as much as another stays until it is twice as old.
_SIZES = {
    REPLY: ((600, 8), (2_500, 4), (_WHOLE, 1)),
    _IN_BETWEEN: ((400, 1), (_WHOLE, 0.3)),
    REPORT: ((600, 8), (_WHOLE, 4)),
    NOTICE: ((300, 1), (_WHOLE, 0.3)),
    PLAN: ((600, 4),),
    SKILL: ((_LEAST_BYTES, 8),),
    EARLIER_SUMMARY: ((3_000, 40), (8_000, 10), (_WHOLE, 2)),
}
_CALL_SIZES = ((0, 1), (300, 0.95), (1_500, 0.5))  # these are bytes of names, beside its line
# Room that is filled is paid for with every request, so only the latest calls have more than that.
_WHOLE_CALLS, _WHOLE_CALL_WEIGHT = 4, 0.15


class _Claim(NamedTuple):
    rank: float  # the lowest is served first
    place: int
    entry: Entry


def fit(entries: list[Entry], *, behind_summary: bool = False) -> list[Entry]:
    """A model's summary tells of the work itself, so behind one only what stands is kept."""
    kept = {place: each for place, each in enumerate(entries) if each.kind == USER}
    claims = [*_standing(entries), *_answered(entries)]
    if not behind_summary:
        claims += sorted(_by_age(entries))
    room, has_calls = BYTES, True
    for _, place, entry in claims:
        more = entry.size - (kept[place].size if place in kept else 0)
        is_new_call = entry.kind == CALLS and place not in kept
        if 0 < more <= room and (has_calls or not is_new_call):
            kept[place], room = entry, room - more
        elif is_new_call:
            has_calls = False  # an older failure must not stand without the run that mended it
    return [kept[place] for place in sorted(kept)]


def _standing(entries: list[Entry]) -> Iterator[_Claim]:
    """The open tasks, the latest plan, and then the skills from the latest back."""
    room = round(BYTES * _STANDING_SHARE)
    newest_first = [*enumerate(entries)][::-1]
    tasks, plans, skills = (
        [each for each in newest_first if each[1].kind == kind] for kind in (TASKS, PLAN, SKILL)
    )
    for place, entry in tasks + plans[:1] + skills:
        # A long plan leaves room for a skill.
        share = room // 2 if entry.kind == PLAN and skills else room
        if share >= _LEAST_BYTES:
            yield (claim := _Claim(0, place, _cut(entry, share)))
            room -= claim.entry.size


def _answered(entries: list[Entry]) -> Iterator[_Claim]:
    """The replies that a short answer refers to: those that ask something, then the latest."""
    answered, latest = [], None
    for place, entry in enumerate(entries):
        if entry.kind == REPLY:
            latest = place
        elif entry.kind == USER:
            if latest is not None and size(entry.text) <= _SHORT_ANSWER_BYTES and not entry.label:
                answered.append(latest)
            latest = latest if entry.label else None
    room = round(BYTES * _ANSWERED_SHARE)
    for place in sorted(answered, key=lambda at: (not _asks(entries[at].text), -at)):
        entry = _cut(entries[place], _QUESTION_BYTES)
        if (room := room - entry.size) < 0:
            return
        yield _Claim(0, place, entry)


def _asks(reply: str) -> bool:
    return bool(re.search(r"[?\uff1f\u061f](\s|$|\W)", reply[-_QUESTION_BYTES:]))


def _by_age(entries: list[Entry]) -> Iterator[_Claim]:
    known = {n for entry in entries if entry.kind == USER for n in call_lines.names_in(entry.text)}
    following, calls = "", 0
    for age, entry in enumerate(reversed(entries), 1):
        place = len(entries) - age
        if entry.kind == CALLS:
            forms = [call_lines.with_names(entry.text, most, known) for most, _ in _CALL_SIZES]
            for form, (_, weight) in zip(forms, _CALL_SIZES, strict=True):
                yield _Claim(age / weight, place, entry._replace(text=form))
            if (calls := calls + 1) <= _WHOLE_CALLS:
                yield _Claim(age / _WHOLE_CALL_WEIGHT, place, entry)
            known.update(forms[1].split())  # an older call need not name them again
        kind = _IN_BETWEEN if (entry.kind, following) == (REPLY, CALLS) else entry.kind
        for most, weight in _SIZES.get(kind, ()):
            yield _Claim(age / weight, place, _cut(entry, most))
        following = entry.kind


def _cut(entry: Entry, room: int) -> Entry:
    share = digest.first_share(entry.kind)
    return entry._replace(text=ends(entry.text, room, entry.attribute("id"), share))
