"""A live conversation in the two forms in which the mod sends it. tests/e2e pins the wording."""

import itertools

from tests.support.governed import RECALL
from tests.support.hooks import call_hook

OPENING = (
    "This session is being continued from a previous conversation that ran out of context. The "
    "summary below covers the earlier portion of the conversation.\n\n<system-reminder>\n"
    "<tools-used-before-summary>Bash</tools-used-before-summary>\n</system-reminder>\n"
)
REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was "
    "a file edit, the new_string was NOT written to the file). To tell you how to proceed, the "
    "user said:\n"
)
_CALLS = itertools.count(1)


def reminder(text):
    escaped = text.replace("</system-reminder>", "&lt;/system-reminder>")
    return f"<system-reminder>\n{escaped}\n</system-reminder>"


def mid_turn(text):
    return (
        f"<system-reminder>\nThe user sent a new message while you were working:\n{text}\n\n"
        "This is how Claude Code surfaces messages the user sends mid-turn.\n</system-reminder>"
    )


def pasted(text):
    escaped = text.replace("</pasted_content", "<\\/pasted_content")
    return f'<pasted_content id="07bf">\n{escaped}\n</pasted_content id="07bf">'


class Live:
    def __init__(self):
        self.rows, self.api = [], []

    def user(self, text, *loose):
        """`loose` texts are in the API form alone."""
        self.rows.append({"role": "user", "text": text, "toolUses": []})
        self.api.append({"role": "user", "content": [{"text": each} for each in (text, *loose)]})
        return self

    def reply(self, text):
        self.rows.append({"role": "assistant", "text": text, "toolUses": []})
        self.api.append({"role": "assistant", "content": [{"text": text}]})
        return self

    def call(self, tool, result="", *, failed=False, beside="", added=(), loose=(), **given):
        """The host appends the reminders in `added` to the result. Returns the call's short id."""
        name = f"toolu_{next(_CALLS):08}"
        use = {"tool_use_id": name, "tool": tool, "input": given}
        answer = {"tool_use_id": name, "text": result, "isError": failed}
        self.rows.append({"role": "assistant", "text": "", "toolUses": [use]})
        self.rows.append({"role": "user", "text": beside, "toolUses": [], "toolResults": [answer]})
        blocks = [{"tool_use_id": name, "content": "\n\n".join([result, *added])}]
        blocks += [{"text": each} for each in (beside, *loose) if each]
        self.api += [
            {"role": "assistant", "content": [{"id": name}]},
            {"role": "user", "content": blocks},
        ]
        return name[-6:]

    @property
    def told(self):
        conversation = {"rows": self.rows, "api": self.api, "kept": []}
        return {"conversation": conversation, "recall_tool": RECALL}

    def fold(self, kept=(), **fields):
        """Returns the digest, which is then all that the conversation holds."""
        told = self.told
        told["conversation"]["kept"] = kept
        if kept is None:  # as for a summary from the menu of /rewind
            del told["conversation"]["kept"]
        text = call_hook("mod.compacted", **told, **fields)["text"]
        self.rows, self.api = [], []
        self.user(OPENING + text)
        return text
