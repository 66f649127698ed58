import pytest

from tokeneconomizer.local import decision

CASES = {
    "slash_command": ["/clear", "  /tokeneconomizer usage", "/plugin:skill a/b", "/pr-review\n3"],
    "injected": [
        "<system-reminder>\nA file changed.\n</system-reminder>",
        "<task-notification>done</task-notification>\nRead the output file.",
        '<teammate-message from="a">what is a monad</teammate-message>',
        "<ide_opened_file>a.py</ide_opened_file>",
        "[Request interrupted by user]",
        "This session is being continued from a previous conversation.",
        "Stop hook feedback:\nlint failed",
    ],
    "acknowledgement": [
        *["yesss", "contineu", "Sounds good to me!", "let's go with option 2", "b)", "+1", "👍🏽"],
        *["sure, why not", "no thanks", "好的，继续吧", "はい、お願いします", "да, давай", "sí"],
    ],
    None: [
        *["/etc/hosts is wrong", "/tmp is full", "// what is this", "/", "", "2+2", "404"],
        *["<div> or <span>?", "<my-element> never renders", "is that ok", "all good?"],
        *["yes please deploy", "ok is it done?"],
        *["yes but keep the old endpoint", "ok now run the tests", "what is go", "这个好吗"],
        "<ide_opened_file>a.py</ide_opened_file> what does this do",
    ],
}


@pytest.mark.parametrize(
    ("prompt", "reason"), [(prompt, reason) for reason in CASES for prompt in CASES[reason]]
)
def test_reason(prompt, reason):
    assert decision.why_not_routable(prompt) == reason
