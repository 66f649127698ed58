"""What the status line says of the next compaction is what the real host then does."""

from tests.support.governed import AT_PROMPT, MODEL, PREFIX, Model, answered, compactions, echo
from tests.support.host import TERMINAL_ARGS
from tests.support.scripted_claude import say


def test_the_room_runs_out_where_the_governor_compacts(host, te, monkeypatch):
    near = AT_PROMPT - 5_000 - answered(0)
    steps = Model(monkeypatch).play(
        (PREFIX, echo()),
        (near, say("first done")),
        (near + 6_000, say("second done")),
        (30_000, say("third done")),
    )
    te("statusline", "--install")
    with host.terminal(steps, args=(*TERMINAL_ARGS, "--model", MODEL)) as terminal:
        terminal.send("Build the shop.")
        terminal.wait_for(", 5.0k to fold | cache until ")
        terminal.send("Now the cart.")
        terminal.wait_for(", folds at next prompt")
        assert compactions() == []
        terminal.send("Now the till.")
        terminal.wait_for("context 30.0k, 60.0k to fold")
    assert [found[:2] for found in compactions()] == [("plugin", "prompt")]
