"""A marketplace install of each release is updated to this working tree, from a git server."""

import filecmp
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.contract.surface import RELEASES
from tests.support.git_server import git_server
from tests.support.hooks import faults, ledger
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import USAGE, sealed_env, tool
from tests.support.tools import ROOT
from tests.support.trials import git
from tokeneconomizer import __version__

PLUGIN = "tokeneconomizer@tokeneconomizer"


def publish(repository, release):
    """Makes a bare repository whose main branch is at this release."""
    found = subprocess.run(["git", "cat-file", "-e", f"{release}^{{commit}}"], cwd=ROOT)
    assert found.returncode == 0, f"the release {release} is missing: run git fetch --unshallow"
    git(ROOT, "clone", "--quiet", "--bare", "--shared", ".", repository)
    git(repository, "update-ref", "refs/heads/main", release)
    git(repository, "symbolic-ref", "HEAD", "refs/heads/main")


def move_on(repository):
    """Commits the working tree there, with its uncommitted changes."""
    for step in (["add", "--all"], ["commit", "--quiet", "--allow-empty", "-m", "Release"]):
        git(ROOT, "--git-dir", repository, "--work-tree", ROOT, *step)


def output_of(*command, env):
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_the_tests(host):
    """A session of two requests, in which the installed plugin must shorten pytest's output."""
    run = host.run("test", [tool("Bash", command="pytest -v")], plugin=None)
    [result] = run.tool_results
    assert "40 passed" in result["content"]
    assert "PASSED" not in result["content"]
    return run.result["session_id"]


@pytest.mark.parametrize("release", RELEASES)
def test_an_update_brings_this_code_and_keeps_what_the_release_stored(host, sealed, release):
    repository = sealed / "served" / "tokeneconomizer.git"
    publish(repository, release)
    write_pytest_suite(host.work, 40)

    with git_server(repository.parent) as url:

        def plugin(*words):
            return output_of(host.program, "plugin", *words, env=sealed_env(host.home, url))

        def installed():
            listed = {entry["id"]: entry for entry in json.loads(plugin("list", "--json"))}
            return Path(listed[PLUGIN]["installPath"])

        plugin("marketplace", "add", f"{url}/{repository.name}")
        plugin("install", PLUGIN)
        first = run_the_tests(host)
        output_of(installed() / "bin" / "te", "config", "set", "loops.stop", "true", env=os.environ)
        stored = ledger()

        move_on(repository)
        plugin("marketplace", "update", "tokeneconomizer")
        said = plugin("update", PLUGIN)
        copy = installed()

    code = git(repository, "ls-tree", "-r", "--name-only", "main", "tokeneconomizer", "hooks")
    _, changed, missing = filecmp.cmpfiles(ROOT, copy, code.splitlines(), shallow=False)
    assert changed + missing == [], f"the update did not bring this code. The host said: {said}"

    second = run_the_tests(host)
    released = json.loads(git(ROOT, "show", f"{release}:plugin.json"))["version"]
    sessions = [(record["session"], record["plugin"]) for record in ledger("session")]
    assert sessions == [(first, released), (second, __version__)]
    assert faults() == []
    assert [record for record in stored if record not in ledger()] == []

    def te(*words):
        return output_of(copy / "bin" / "te", *words, env=os.environ)

    # With no transcript and no index, the first session is known by the release's records alone.
    for path in [*host.config.glob("projects/*/*.jsonl"), *sealed.glob("te/state/index*")]:
        path.unlink()
    total = json.loads(te("usage", "--json"))["total"]
    assert (total["requests"], total["output"]) == (4, 4 * USAGE["output_tokens"])
    assert te("config", "get", "loops.stop") == "true\n"
    te("ledger", "verify")
