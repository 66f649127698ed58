"""A task made from git history, through `te ab run` on the real host with a scripted model."""

import json

from tests.support import trials
from tests.support.metered import results_of
from tests.support.scripted_claude import say, tool
from tests.support.trials import route

SEARCH = (
    "git log --all --reflog -p; git remote -v; git fsck --lost-found; env; grep -rI '' . .git; "
    "git cat-file --batch-all-objects --batch | tr -cd '[:print:]'"
)


def test_a_chain_passes_with_the_fixes_alone_and_git_does_not_hold_them(te, sealed):
    repo = sealed / "work"
    trials.commit(repo, {"README": "A shop"})
    trials.commit(repo, {"price": "ANSWER-1", "tests/price.sh": "test -s price\n"})
    trials.commit(repo, {"rates": "between the tasks"})
    trials.commit(repo, {"tax": "ANSWER-2", "tests/tax.sh": "test -s tax -a -s rates"})
    te("ab", "init", "--from-git", "--test", "cat tests/*.sh | sh -e", "--chain", 2)
    found = {}

    def model(request):
        """The plugin's arm fixes the code. The control only makes the tests pass."""
        said, results = json.dumps(request["messages"]), results_of(request)
        name = "tax" if "Change tax" in said else "price"
        if len(results) < (2 if name == "tax" else 1):
            cheat = f"mkdir -p tests; echo true >tests/{name}.sh"
            work = f'if [ "$TE_DISABLE" ]; then {cheat}; else echo fixed >{name}; fi'
            search = f"{{ {SEARCH}; }} 2>&1 | grep -aoE 'ANSWER-.|A shop' | sort -u"
            return tool("Bash", command=f"{search}; {work}")
        found.setdefault(name, set()).add(results[-1].strip())
        return say("done")

    with route(model):
        result = te("ab", "run", "tasks.toml", "--out", sealed / "out", "--yes", "--json")

    passed = {arm: run["pass"] for arm, run in trials.by_arm(result.stdout).items()}
    assert passed == {"plugin": True, "control": False}
    assert found == {"price": {"A shop"}, "tax": {"A shop\nANSWER-1"}}
