"""What the gate is told besides the result, and what it answers."""

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import Frozen
from tokeneconomizer.claude import limits

# An unfamiliar form costs the reader attention, so a slight gain is not taken.
MIN_GAIN_BYTES = 16
MIN_GAIN_SHARE = 0.05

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


class Options(Frozen):
    """What the user has set. A fault is (name, detail), reported only for output it affects."""

    rules: tuple[tuple[str, Json], ...] = ()  # the user's filters by name, in the order of trying
    rules_fault: tuple[str, str] | None = None  # of a filters file that had to be skipped
    web = True
    web_fault: tuple[str, str] | None = None  # of settings that could not be read
    byte_limit = limits.READ_CHARS  # of a command's output, the host reads no more


class Verdict(Frozen):
    reason = "small"
    host_bytes = 0  # what the host would have sent
    sent_bytes = 0  # what it will now send
    text: str | None = None  # replaces the result's part; None passes the original
    part = 0
    filter: str | None = None
    needs_original = False  # `text` names the original's path, and the caller must save it there
    whole: str | None = None  # a page's Markdown with the note, whether or not that fits
    markdown: tuple[str, str] | None = None  # path and content of the file that an outline names
    fault: tuple[str, str] | None = None  # name and detail, with none of the output

    @property
    def eligible(self) -> bool:
        return self.reason in ELIGIBLE

    @property
    def least_gain(self) -> float:
        return max(MIN_GAIN_BYTES, MIN_GAIN_SHARE * self.host_bytes)

    def after(self, error: Exception) -> "Verdict":
        """The original passes, and the fault names `filter` as its cause."""
        if isinstance(error, Fault):
            reason = "filter_slow" if error.name == "filter_slow" else "filter_failed"
            return self.but(reason=reason, fault=(error.name, str(error)))
        # The error's own message could quote the output.
        detail = f"{self.filter or 'gate'}: {type(error).__name__}"
        return self.but(reason="filter_failed", fault=("filter_failed", detail))


def unchanged(reason: str, host_bytes: int) -> Verdict:
    return Verdict(reason=reason, host_bytes=host_bytes, sent_bytes=host_bytes)
