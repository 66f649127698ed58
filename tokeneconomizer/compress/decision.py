"""What the gate answers."""

from __future__ import annotations

# Why an output was or was not replaced.
REASONS = {
    "compressed": "replaced by a shorter form",
    "small": "too short to be worth it",
    "too_large": "longer than the limit on what is filtered",
    "binary": "not UTF-8 text",
    "verbatim": "a file's content, or data in a shape that was asked for",
    "markup": "HTML that may be wanted as it is: not one page fetched from a public host",
    "web_off": "a web page, and web.enabled is off",
    "compound": "several commands, and nothing that a general filter shortens",
    "no_filter": "no filter for the command, and nothing that a general filter shortens",
    "unrecognised": "the command's filter found nothing that it can safely shorten",
    "no_gain": "with its note, not enough smaller than what the host sends",
    "filter_failed": "a filter raised an error",
    "filter_slow": "a user's filter ran out of time",
}
# A filter was meant for this output, whether or not it was replaced in the end.
ELIGIBLE = ("compressed", "unrecognised", "no_gain", "filter_failed", "filter_slow")


def note(left_out: str, path: str) -> str:
    return f"[Left out: {left_out}. Original: {path}]"


class Decision:
    """`text` replaces the output; None passes the original.

    Where `needs_original` is set, `text` names the original's path, and the caller must save it
    there. `host_bytes` is what the host would have sent, and `sent_bytes` what it will now send.
    For a web page, `whole` is its Markdown with the note, whether or not that fits. Where `text`
    is only an outline, `markdown` is (path, content) of a second file that the caller must save.
    `fault` is (name, detail), and holds none of the output.
    """

    def __init__(self, reason: str, host_bytes: int) -> None:
        self.reason = reason
        self.host_bytes = self.sent_bytes = host_bytes
        self.text: str | None = None
        self.filter: str | None = None
        self.needs_original = False
        self.whole: str | None = None
        self.markdown: tuple[str, str] | None = None
        self.fault: tuple[str, str] | None = None

    @property
    def eligible(self) -> bool:
        return self.reason in ELIGIBLE
