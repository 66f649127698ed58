"""Set receipts beside the true difference, in paired sessions on the real Claude Code.

    python -m scripts.check_receipts [--keep DIR] [PAIR]...

Each pair plays one script with the plugin and without, against a scripted model on loopback that
bills as the API does. It fails unless each receipt's range holds the true difference, and its
estimate is within 5% of the control's bill, both before and after the session is left.
"""

import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click

from tests.support.host import in_terminal
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.install import target
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.session import pairs, script
from tokeneconomizer.lab.session.pairs import Prompt, Reply, Work
from tokeneconomizer.lab.session.server import say, tool
from tokeneconomizer.report.table import DataTable

MOST_ERROR = 0.05
FILES, FILE_BYTES = 34, 28_500  # a Read of one is about 13,000 tokens
# No receipt can know the length of a summary that was never written, so this one runs only by name.
TERSE = "terse"
REWIND = "/rewind"
SMALL_WINDOW = {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}


def in_a_terminal(
    command: list[str], prompts: Iterator[str], project: Path, environment: Mapping[str, str]
) -> None:
    """Only there can one go back past a compaction. REWIND takes back the last two prompts."""
    (config := Path(environment["CLAUDE_CONFIG_DIR"])).mkdir()
    with in_terminal(command, project, environment, config) as terminal:
        for prompt in prompts:
            terminal.send(prompt)
            if prompt == REWIND:
                terminal.wait_for("Restore the code")
                terminal.press("Up", "Up", "Enter", "Enter", "C-u")
            else:
                terminal.wait_until(lambda p=prompt: "Done." in terminal.screen().rpartition(p)[2])
                terminal.let_turn_end()


def works(project: Path) -> dict[str, Work]:
    def reads(first: int, end: int, at_once: int = 2) -> list[Reply]:
        paths = [str(project / f"{number}.txt") for number in range(first, end)]
        groups = (paths[at : at + at_once] for at in range(0, len(paths), at_once))
        return [[call for p in group for call in tool("Read", file_path=p)] for group in groups]

    def shell(*commands: str) -> list[Reply]:
        return [tool("Bash", command=command) for command in commands]

    def steps(count: int) -> list[Reply]:
        return shell(*(f"echo {number}" for number in range(count)))

    def agent(task: str) -> Reply:
        return tool("Agent", description="a part", prompt=task, run_in_background=False)

    def turns(count: int, files: int = 6) -> list[Prompt]:
        return [Prompt([*reads(n * files, (n + 1) * files), *steps(2)]) for n in range(count)]

    one_fold = [*turns(1, 8), Prompt(steps(8))]
    long_turn = [Prompt([*reads(0, 18, 3), *steps(8)])]
    again = [*reads(0, 2), *shell("cat 2.txt", "sed -n 1,200p 3.txt", "tail -n +201 3.txt")]
    recalls = [tool(tools.RECALL, query=word) for word in ("invoice", "cursor", "schema")]
    paused = [p._replace(pause=n) for p, n in zip(turns(4, 3), (0, 400, 700, 4_000), strict=True)]
    rewound = [*turns(2, 4), Prompt(steps(4)), Prompt(text=REWIND), Prompt(steps(6))]
    one_line = say("<summary>Little was done.</summary>")
    tasks = {"one": [*reads(20, 22), *steps(2)], "two": [*reads(22, 24), *steps(2)]}
    return {
        "200k": Work("200k window", turns(3), reads(0, 1), variables=SMALL_WINDOW),
        TERSE: Work("200k, one-line summary", turns(3), summary=one_line, variables=SMALL_WINDOW),
        "400k": Work("400k window", turns(4, 8), reads(0, 1)),
        "rereads": Work("65k read again", one_fold, [*again, *reads(4, 5)]),
        "recalls": Work("Recalls", one_fold, recalls=recalls),
        "summary": Work("Summary in mid-turn", long_turn, reads(0, 1)),
        "failed": Work("Empty summary", long_turn, summary=say("")),
        "astray": Work("A call for a summary", long_turn, summary=steps(1)[0]),
        "refused": Work("Refused summary", long_turn, summary=400),
        "rewind": Work("Rewind to a fold's prompt", [*one_fold, Prompt(steps(6), back_to=1)]),
        "past": Work("/rewind past a fold", rewound, drive=in_a_terminal),
        "fork": Work("Fork after a fold", [*one_fold, Prompt(steps(6), forks=True)]),
        "pauses": Work("Pauses with pings", paused, reads(0, 1)),
        "agents": Work(
            "Subagents",
            [*turns(1), Prompt([agent("one") + agent("two"), *steps(3)])],
            agents=tasks,
        ),
    }


def write_project(project: Path) -> None:
    project.mkdir(parents=True)
    for number in range(FILES):
        text = script.lines_of_words(random.Random(number), FILE_BYTES)
        (project / f"{number}.txt").write_text(text, encoding="utf-8")


def compare(chosen: Iterable[tuple[str, Work]], top: Path) -> tuple[DataTable, bool]:
    """The table, and whether every receipt passed."""
    headers = ["Control", "True", "Receipt", "Least", "Most", "Error", "While open", "Passes"]
    table, host, all_pass = DataTable(["Effective tokens", *headers]), target.find_program(), True
    for name, work in chosen:
        bills = []
        for arm in ("control", "plugin"):
            (folder := top / name / arm).mkdir(parents=True)
            with_plugin = arm == "plugin"
            bills.append(pairs.play(host, work, top / "project", folder, with_plugin=with_plugin))
        control, true = round(bills[0]), round(bills[0] - bills[1])
        receipts = [pairs.receipt(folder, was_left=was_left) for was_left in (True, False)]
        errors = [(each["avoided"] - true) / control for each in receipts]
        passes = all(each["range"][0] <= true <= each["range"][1] for each in receipts)
        passes &= max(map(abs, errors)) <= MOST_ERROR
        all_pass &= passes
        figures = control, true, receipts[0]["avoided"], *receipts[0]["range"]
        table.add(work.label, *figures, *(f"{e:+.1%}" for e in errors), "yes" if passes else "no")
    return table, all_pass


@click.command(help=__doc__)
@click.argument("names", metavar="[PAIR]...", nargs=-1, type=click.Choice([*works(Path())]))
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder for both arms' files.")
def main(names: tuple[str, ...], keep: Path | None) -> None:
    with processes.private_folder() as private, processes.signals_as_interrupts():
        top = (keep or private).resolve()
        write_project(top / "project")
        offered = works(top / "project")
        chosen = names or [name for name in offered if name != TERSE]
        table, all_pass = compare(((name, offered[name]) for name in chosen), top)
    click.echo(table.markdown())
    sys.exit(not all_pass)


if __name__ == "__main__":
    main()
