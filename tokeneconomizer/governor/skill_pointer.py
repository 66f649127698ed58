"""A skill whose text is still in view is sent again as its arguments and a pointer."""

from collections.abc import Sequence

from tokeneconomizer import mechanisms
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import tables, text, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import models, parts

_ARGUMENTS = "\n\nARGUMENTS: "  # the host adds them so, where a skill has no place for them
_LATEST_CALLS = 8  # one of which is this one, since calls can be made together
LEAST_SPARED_BYTES = 200


def pointer(sent: str, earlier: Sequence[str], calls: Sequence[tuple[str, str]]) -> str:
    """What can stand for the text `sent`, if anything. `calls` has each skill and its arguments."""
    # The longest arguments first, since shorter ones can be their end.
    for name, arguments in sorted(calls[-_LATEST_CALLS:], key=lambda call: -len(call[1])):
        used = {before for skill, before in calls if skill == name}
        if any(_is_same(sent, each, arguments, used) for each in earlier):
            given = (
                f"these arguments in place of those:\n{arguments}" if arguments else "no arguments."
            )
            return f"{parts.SKILL_POINTER}{name} is given above, unchanged. Follow it with {given}"
    return ""


def _is_same(sent: str, earlier: str, arguments: str, used: set[str]) -> bool:
    """Whether the two differ only in that the earlier one has other arguments, of those `used`."""
    if arguments and sent.endswith(_ARGUMENTS + arguments):
        body = sent.removesuffix(_ARGUMENTS + arguments)
        return earlier == body or any(earlier == body + _ARGUMENTS + before for before in used)
    if not arguments:
        return any(earlier == sent + _ARGUMENTS + before for before in used)
    pieces = sent.split(arguments)
    return len(pieces) > 1 and any(earlier == before.join(pieces) for before in used if before)


def handle(call: HookCall) -> None:
    fields, sent = call.event.fields, call.event.text("text")
    calls = [(text(c.get("skill")), text(c.get("args")).strip()) for c in tables(fields["calls"])]
    short = pointer(sent, texts(fields["earlier"]), calls)
    spared = size(sent) - size(short)
    if short and spared >= LEAST_SPARED_BYTES and mechanisms.in_force("skill_pointer"):
        rate = models.named(call.fetch("model").text("model")).bytes_per_token
        call.record_action("skill_pointer", "pointed", tokens=round(spared / rate))
        call.send({"text": short})
