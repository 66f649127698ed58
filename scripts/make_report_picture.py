"""Draw docs/report.png: `te report` on a month of made-up history.

python scripts/make_report_picture.py [--dark] [--width PIXELS] [--height PIXELS] [--out FILE]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.browser import chromium, framed  # noqa: E402
from tests.support.history import START, Session, passing_tests  # noqa: E402
from tokeneconomizer.claude.rate_limits import SECONDS  # noqa: E402
from tokeneconomizer.ledger import append  # noqa: E402

TOOLS = {"Agent": 6_800, "Workflow": 5_800, "ScheduleWakeup": 4_700, "Bash": 4_000, "Read": 2_000}
TOOLS |= {"Edit": 1_000, "mcp__tracker__find": 7_000, "mcp__wiki__page": 11_000}
SKILLS = {"dataviz": 1_460, "claude-api": 1_200, "code-review": 1_080, "deploy": 240}
MEMORY = {"/home/dev/.claude/CLAUDE.md": 6_000}
DEFERRED = ("Workflow", "ScheduleWakeup")
INSTALLED_ON_DAY, COMPACTS_AT = 14, 125_000
PLAN = {"five_hour": 20_000_000, "seven_day": 75_000_000}  # tokens of context in a window
PRICES = """currency = "USD"
[models."claude-*"]
input = 4
cache_read = 0.4
cache_write_5m = 5
cache_write_1h = 8
output = 20
"""


def record(session: Session, kind: str, **fields: object) -> None:
    append.append([append.new_record(kind, session=session.id, ts=session.now + 1, **fields)])


def save(session: Session) -> None:
    """Without a stop reason, an output count is taken for a placeholder."""
    for row in session.rows:
        if row["type"] == "assistant":
            row["message"]["stop_reason"] = "end_turn"
    session.save()


def run_tests(session: Session, count: int, *, filtered: bool) -> None:
    whole, short = passing_tests(count), f"{count} passed in 0.52s"
    session.run("pytest -v", short if filtered else whole)
    if filtered:
        sizes = {"host_bytes": len(whole), "sent_bytes": len(short)}
        record(session, "tool_output", tool_use_id=session.call_id, intercepted=True, **sizes)


def read_limits(session: Session, sent: int, windows: dict[str, tuple[float, float]]) -> None:
    for kind, size in PLAN.items():
        reset, used = windows.get(kind, (0, 0))
        if session.now >= reset:
            reset, used = session.now + SECONDS[kind], 0
        windows[kind] = reset, used + 100 * sent / size
        percent = min(round(windows[kind][1]), 100)
        record(session, "limit", window=kind, percent=percent, resets_at=reset)


def work(session: Session, rng: random.Random, *, with_plugin: bool) -> None:
    file = rng.randrange(60)
    path, choice = f"{session.project}/src/module_{file}.py", rng.random()
    if choice < 0.35:
        session.call("Read", f"{file:02} = code\n" * (200 + 25 * file), file_path=path)
    elif choice < 0.6:
        session.call("Edit", file_path=path, old_string="a", new_string=str(rng.random()))
    elif choice < 0.75:
        run_tests(session, rng.randint(40, 300), filtered=with_plugin)
    elif choice < 0.85:
        session.call("Grep", "src/cart.py:12: total\n" * rng.randint(10, 200))
    elif choice < 0.92:
        session.call("mcp__tracker__find", '{"title": "An issue"}\n' * rng.randint(50, 600))
    elif choice < 0.94:
        for _ in range(rng.randint(3, 5)):
            session.run("npm run build", "Error: cannot find module './cart'\n" * 30, 1)
    elif choice < 0.97:
        agent = session.subagent("claude-haiku-4-5").offer({"Read": 2_000, "Bash": 4_000}).prompt()
        for number in range(rng.randint(8, 20)):
            agent.call("Read", "found\n" * 1_200, file_path=str(number))
        save(agent.reply())
        session.call("Agent", "The report.\n" * 150)


def converse(session: Session, rng: random.Random, windows: dict | None) -> None:
    """`windows` is None before the plugin is installed."""
    with_plugin = windows is not None
    if with_plugin:
        record(session, "session")
        record(session, "deferral", tools={tool: TOOLS[tool] // 4 for tool in DEFERRED})
    offered = {tool: n for tool, n in TOOLS.items() if not (with_plugin and tool in DEFERRED)}
    session.offer(offered, SKILLS, MEMORY)
    for _ in range(rng.randint(2, 14 if with_plugin else 9)):
        session.idle(rng.choice([30, 45, 60, 90, 120, 1_500]))
        if with_plugin and session.context > COMPACTS_AT:
            session.fold(28_000)
            record(session, "compaction", cause="plugin", method="fold", at=session.now)
        session.prompt("Please fix the cart. " * 20)
        if rng.random() < 0.04:
            session.switch("claude-sonnet-5-6")
        for _ in range(steps := rng.randint(4, 16)):
            work(session, rng, with_plugin=with_plugin)
        session.reply(output=rng.randint(800, 4_000))
        if with_plugin:
            read_limits(session, steps * session.context, windows)
    save(session)


def write_history(config: Path) -> None:
    rng, windows = random.Random(1), {}
    for day in (day for day in range(30) if day % 7 not in (2, 3)):
        for number in range(rng.randint(1, 4)):
            session = Session(
                config,
                project=f"/home/dev/{rng.choice(['shop', 'shop', 'api', 'docs'])}",
                branch=rng.choice(["main", "fix/login"]),
                start=START + day * 86_400 - 40_000 + number * 7_500,
                ids=lambda: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
            )
            session.model = "claude-opus-5-6"
            converse(session, rng, windows if day >= INSTALLED_ON_DAY else None)


def te(*words: str | Path) -> str:
    command = [sys.executable, "-m", "tokeneconomizer", *words, "--tz", "UTC"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--width", type=int, default=1100)
    parser.add_argument("--height", type=int, default=1778)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "report.png")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        config, page, prices = (Path(top, name) for name in ("claude", "page.html", "prices.toml"))
        os.environ.update(HOME=top, CLAUDE_CONFIG_DIR=str(config), TE_HOME=f"{top}/te")
        write_history(config)
        prices.write_text(PRICES)
        te("report", "--prices", prices, "-o", page)
        shown = framed(page, args.width, args.height)
        size = f"--window-size={args.width},{args.height}"
        chromium(shown, size, f"--screenshot={args.out.resolve()}", dark=args.dark)
    print(args.out)


if __name__ == "__main__":
    main()
