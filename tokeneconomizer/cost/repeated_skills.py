"""The skills in a transcript that were sent again, where a pointer could have stood."""

from collections import defaultdict

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import table, text
from tokeneconomizer.claude.transcript.steps import Attachment
from tokeneconomizer.governor import skill_pointer

_LATEST_TEXTS = 4  # of one skill. It has more only if its text keeps changing


class RepeatedSkills:
    """Takes one conversation's calls of Skill, and the texts that they bring."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, str]] = {}  # the skill and its arguments, by id
        # By skill, each text that it has had, with a number for it and its arguments.
        self._texts: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
        self._count = 0

    def called(self, call: Json) -> None:
        given = table(call.get("input"))
        self._calls[text(call.get("id"))] = (
            text(given.get("skill")),
            text(given.get("args")).strip(),
        )

    def take(self, sent: Attachment) -> tuple[int, float] | None:
        """For a skill's text: its number, and the share of it that a pointer would spare."""
        if not (call := self._calls.pop(sent.call, None)):
            return None
        skill, arguments = call
        for number, earlier, before in self._texts[skill][-_LATEST_TEXTS:]:
            if earlier == sent.text:  # the present host does not send that again
                return number, 0.0
            if short := skill_pointer.pointer(sent.text, [earlier], [(skill, before)], [call]):
                spared = size(sent.text) - size(short)
                is_worth_it = spared >= skill_pointer.LEAST_SPARED_BYTES
                return number, spared / size(sent.text) * is_worth_it
        self._count += 1
        self._texts[skill].append((self._count, sent.text, arguments))
        return self._count, 0.0
