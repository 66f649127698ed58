"""A skill whose text is still in view is sent again as its arguments and a pointer."""

from collections.abc import Sequence

from tokeneconomizer import mechanisms
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import tables, text, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import models, parts

_ARGUMENTS = "\n\nARGUMENTS: "  # the host adds them so, where a skill has no place for them
LEAST_SPARED_BYTES = 200

Call = tuple[str, str]  # a skill and its arguments


def pointer(
    sent: str, earlier: Sequence[str], calls: Sequence[Call], latest: Sequence[Call]
) -> str:
    """What can stand for the text `sent`, if anything.

    It comes from one of the `latest` calls, which were made together. `calls` are all in view.
    """

    # The host adds a line break to a text that another one follows.
    earlier = [*earlier, *(each.removesuffix("\n") for each in earlier)]

    def fits(name: str, arguments: str) -> bool:
        used = {before for skill, before in calls if skill == name}
        return any(_is_same(sent, each, arguments, used) for each in earlier)

    fitting = {call for call in latest if fits(*call)}
    if len(fitting) != 1:
        return ""
    [(name, arguments)] = fitting
    given = f"these arguments in place of those:\n{arguments}" if arguments else "no arguments."
    return f"{parts.SKILL_POINTER}{name} is given above, unchanged. Follow it with {given}"


def _is_same(sent: str, earlier: str, arguments: str, used: set[str]) -> bool:
    """Whether the two differ only in that the earlier one has other arguments, of those `used`."""
    if sent == earlier:
        return True
    if arguments and sent.endswith(_ARGUMENTS + arguments):
        body = sent.removesuffix(_ARGUMENTS + arguments)
        return earlier == body or any(earlier == body + _ARGUMENTS + before for before in used)
    if not arguments:
        return any(earlier == sent + _ARGUMENTS + before for before in used)
    pieces = sent.split(arguments)
    return len(pieces) > 1 and any(earlier == before.join(pieces) for before in used if before)


def handle(call: HookCall) -> None:
    fields, sent = call.event.fields, call.event.text("text")
    calls, latest = (
        [(text(each.get("skill")), text(each.get("args")).strip()) for each in tables(fields[key])]
        for key in ("calls", "latest")
    )
    short = pointer(sent, texts(fields["earlier"]), calls, latest)
    spared = size(sent) - size(short)
    if short and spared >= LEAST_SPARED_BYTES and mechanisms.in_force("skill_pointer"):
        rate = models.named(call.fetch("model").text("model")).bytes_per_token
        call.record_action("skill_pointer", "pointed", tokens=round(spared / rate))
        call.send({"text": short})
