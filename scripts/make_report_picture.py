"""Draw docs/report.png: `te report` on a month of made-up history.

python scripts/make_report_picture.py [--dark] [--height PIXELS] [--out FILE]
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

from tests.support.browser import chromium  # noqa: E402
from tests.support.history import START, Session, passing_tests  # noqa: E402

TOOLS = {"Agent": 6_800, "Workflow": 5_800, "ScheduleWakeup": 4_700, "Bash": 4_000, "Read": 2_000}
TOOLS |= {"Edit": 1_000, "mcp__tracker__find": 7_000, "mcp__wiki__page": 11_000}
SKILLS = {"dataviz": 1_460, "claude-api": 1_200, "code-review": 1_080, "deploy": 240}
MEMORY = {"/home/dev/.claude/CLAUDE.md": 6_000}


def work(session: Session, rng: random.Random) -> None:
    file = rng.randrange(60)
    path, choice = f"{session.project}/src/module_{file}.py", rng.random()
    if choice < 0.35:
        session.call("Read", f"{file:02} = code\n" * (200 + 25 * file), file_path=path)
    elif choice < 0.6:
        session.call("Edit", file_path=path, old_string="a", new_string=str(rng.random()))
    elif choice < 0.75:
        session.run("pytest -v", passing_tests(rng.randint(40, 300)))
    elif choice < 0.85:
        session.call("Grep", "src/cart.py:12: total\n" * rng.randint(10, 200))
    elif choice < 0.92:
        session.call("mcp__tracker__find", '{"title": "An issue"}\n' * rng.randint(50, 600))
    elif choice < 0.94:
        for _ in range(rng.randint(3, 5)):
            session.run("npm run build", "Error: cannot find module './cart'\n" * 30, 1)
    elif choice < 0.97:
        agent = session.subagent().offer({"Read": 2_000, "Bash": 4_000}).prompt()
        for number in range(rng.randint(8, 20)):
            agent.call("Read", "found\n" * 1_200, file_path=str(number))
        agent.reply().save()
        session.call("Agent", "The report.\n" * 150)


def write_history(config: Path) -> None:
    rng = random.Random(1)
    for day in (day for day in range(30) if day % 7 not in (2, 3)):
        for _ in range(rng.randint(1, 4)):
            session = Session(
                config,
                project=f"/home/dev/{rng.choice(['shop', 'shop', 'api', 'docs'])}",
                branch=rng.choice(["main", "fix/login"]),
                start=START + day * 86_400 - rng.randint(20_000, 40_000),
                ids=lambda: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
            ).offer(TOOLS, SKILLS, MEMORY)
            for _ in range(rng.randint(2, 9)):
                session.idle(rng.choice([30, 60, 90, 1_500])).prompt("Please fix the cart. " * 20)
                if rng.random() < 0.04:
                    session.switch("claude-sonnet")
                for _ in range(rng.randint(4, 16)):
                    work(session, rng)
                session.reply(output=rng.randint(800, 4_000))
            session.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--height", type=int, default=724)
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "report.png")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        config, page = Path(top, "claude"), Path(top, "report.html")
        write_history(config)
        sealed = {"HOME": top, "CLAUDE_CONFIG_DIR": str(config), "TE_HOME": f"{top}/te"}
        command = [sys.executable, "-m", "tokeneconomizer", "report", "--tz", "UTC", "-o", page]
        subprocess.run(command, env=os.environ | sealed, check=True, stdout=subprocess.DEVNULL)
        size = f"--window-size=1100,{args.height}"
        chromium(page, size, f"--screenshot={args.out.resolve()}", dark=args.dark)
    print(args.out)


if __name__ == "__main__":
    main()
