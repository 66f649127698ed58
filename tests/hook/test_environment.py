"""Finding a Python and building the environment. The package index is never used."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support import other_platforms as machine
from tests.support.hooks import faults, launch_hook, ledger, write_settings
from tests.support.tools import ROOT
from tokeneconomizer import __version__

TE = ROOT / "bin" / "te"


@pytest.fixture(autouse=True)
def programs(sealed, monkeypatch):
    folder = machine.only_programs(sealed / "programs")
    monkeypatch.delenv("TE_PYTHON")
    monkeypatch.setenv("CLAUDE_PLUGIN_DATA", str(sealed / "data"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return folder


@pytest.fixture
def installs(programs):
    """Gives the machine a Python and a uv, and returns what tells the installs so far."""
    machine.only_programs(programs, python3=machine.PYTHON)
    machine.offline_uv(programs).unlink()
    (programs / "installs").touch()
    return lambda: (programs / "installs").read_text().splitlines()


@pytest.fixture
def plugin(sealed):
    """A copy that a test can update."""
    for folder in ("hooks", "bin", "tokeneconomizer"):
        shutil.copytree(ROOT / folder, sealed / "plugin" / folder)
    return Path(shutil.copy(ROOT / "pyproject.toml", sealed / "plugin")).parent


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def first_prompt(session):
    return launch_hook("UserPromptSubmit", prompt="hi", session_id=session).get("systemMessage")


def update(plugin, old, new):
    project = plugin / "pyproject.toml"
    assert old in project.read_text()
    project.write_text(project.read_text().replace(old, new))


def test_without_the_mod_the_first_prompt_sets_it_up(installs):
    assert "is setting itself up" in first_prompt("a")
    machine.wait_for(machine.set_up_note().exists)
    assert first_prompt("b") is None
    assert {r["session"]: r["reason"] for r in ledger()} == {"a": "no_python", "b": "mode_soft"}


def test_a_set_up_that_failed_is_a_fault_and_the_next_session_says_why(programs):
    machine.only_programs(programs, python3=machine.PYTHON)
    machine.program(programs / "uv", 'rm "$6"; ln -s /bin/false "$6"; exit 1')  # so pip fails too
    for count, news in enumerate(
        [
            "is setting itself up",
            "again in the background. Last time: The set-up could not install",
        ],
        1,
    ):
        assert news in first_prompt(f"{count}")
        machine.wait_for(lambda so_far=count: faults() == ["environment_setup_failed"] * so_far)
    assert not machine.set_up_note().exists()


def test_te_and_the_hooks_share_one_environment_and_two_set_ups_build_once(
    sealed, programs, installs
):
    (programs / "hold").touch()
    both = [subprocess.Popen([TE, "--version"], stdout=PIPE, stderr=PIPE) for _ in range(2)]
    assert all(b"Setting up" in each.stderr.readline() for each in both)
    machine.wait_for(installs)
    (programs / "hold").unlink()
    assert all(__version__.encode() in each.communicate()[0] for each in both)
    assert first_prompt("a") is None and len(installs()) == 1
    assert not (sealed / "data").exists()  # for bin/te, that is another plugin's


def test_an_update_installs_only_a_dependency_that_has_changed(plugin, installs):
    def session():
        env = {"CLAUDE_PLUGIN_ROOT": str(plugin)}
        assert launch_hook("SessionStart", source="startup", env=env) == {}

    te = plugin / "bin" / "te"
    assert "Setting up" in run(te, "--version").stderr
    update(plugin, "line-length = 100", "line-length = 99")
    session()
    assert (run(te, "--version").stderr, len(installs())) == ("", 1)
    update(plugin, '"click>=8.2",', '"click>=8.2.1",')
    assert "Setting up" in run(te, "--version").stderr
    update(plugin, '"click>=8.2.1",', '"click>=8.2",\n"six",')
    session()
    machine.wait_for(lambda: len(installs()) == 3)
    assert [line.split()[6:] for line in installs()[1:]] == [["click>=8.2.1"], ["six"]]


def test_a_dependency_that_is_on_its_way_is_no_fault(plugin, installs):
    env = {"CLAUDE_PLUGIN_ROOT": str(plugin)}
    run(plugin / "bin" / "te", "--version").check_returncode()
    [lent] = Path(os.environ["TE_HOME"]).glob("state/environment/venv/lib/*/*/lent.pth")
    lent.unlink()
    write_settings("[loops]\nstop = true")  # which takes pydantic
    update(plugin, '"pydantic>=2.7"', '"pydantic>=2.8"')
    launch_hook("UserPromptSubmit", prompt="fix the bug", env=env)
    assert ([r["reason"] for r in ledger("prompt")], faults()) == (["no_python"], [])
    update(plugin, '"pydantic>=2.8"', '"pydantic>=2.7"')
    launch_hook("UserPromptSubmit", prompt="fix the bug", env=env)
    assert set(faults()) == {"dependency_missing"}


def test_an_environment_whose_python_was_removed_is_built_again_unseen(programs, installs):
    run(TE, "--version").check_returncode()
    python = Path(machine.set_up_note().read_text().strip())
    python.unlink()
    python.symlink_to("/gone")
    (programs / "hold").touch()
    building = subprocess.Popen([TE, "--version"], stdout=PIPE)
    machine.wait_for(lambda: len(installs()) == 2)
    assert not machine.set_up_note().exists()  # so no hook runs it without its dependencies
    (programs / "hold").unlink()
    assert __version__.encode() in building.communicate()[0] and len(set(installs())) == 1


def test_set_up_ends_where_it_cannot_write(installs):
    Path(os.environ["TE_HOME"]).write_text("a file in the folder's place")
    done = run(TE, "--version")
    assert (done.returncode, "could not write" in done.stderr) == (1, True)
    assert "is off. The set-up could not write" in first_prompt("a")


def test_uv_fetches_a_python_without_looking_at_the_machines_own(programs):
    machine.offline_uv(programs).unlink()
    fetch = (
        f'[ $1$UV_PYTHON_PREFERENCE = runonly-managed ] && shift 6 && exec {machine.PYTHON} "$@"'
    )
    slowly = f'while [ -e "{programs}/slow" ]; do sleep 0.1; done'
    machine.program(programs / "uv", f"{slowly}\n{fetch}\n{(programs / 'uv').read_text()}")
    (programs / "slow").touch()
    assert "is setting itself up" in first_prompt("a")  # which has not waited for uv
    (programs / "slow").unlink()
    machine.wait_for(machine.set_up_note().exists)


def test_a_python_that_uv_cannot_fetch_is_a_fault_with_a_log(programs):
    machine.program(programs / "uv", "echo no route >&2; exit 2")
    first_prompt("a")
    machine.wait_for(lambda: faults() == ["environment_setup_failed"])
    assert machine.set_up_note().with_name("setup.log").read_text() == "no route\n"
    assert "Last time: uv could not fetch" in first_prompt("b")


def test_an_environment_that_the_last_release_left_half_built_is_completed(installs):
    run(TE, "--version").check_returncode()
    machine.set_up_note().unlink()
    (machine.set_up_note().parent / "environment" / "python").unlink()
    run(TE, "--version").check_returncode()
    assert len(installs()) == 2


def test_te_goes_on_where_a_new_dependency_cannot_be_had(plugin, programs, installs):
    run(plugin / "bin" / "te", "--version").check_returncode()
    update(plugin, '"click>=8.2",', '"click>=8.2",\n"six",')
    machine.program(programs / "uv", 'rm "$6"; ln -s /bin/false "$6"; exit 1')  # so pip fails too
    done = run(plugin / "bin" / "te", "--version")
    assert __version__ in done.stdout and "could not install" in done.stderr


@pytest.mark.parametrize(
    ("system", "has", "mend"),
    [
        ("Darwin", "brew", "brew install python@3.13"),
        ("Darwin", "", "curl -LsSf https://astral.sh/uv/install.sh | sh"),
        ("Linux", "apt-get", "curl -LsSf https://astral.sh/uv/install.sh | sh"),
        ("MINGW64_NT-10.0", "", "winget install Python.Python.3.13"),
    ],
)
def test_each_platform_is_told_its_own_command(programs, system, has, mend):
    machine.program(programs / "uname", f"echo {system}")
    machine.program(programs / (has or "true"), "exit 1")
    for name in ("python3", "python"):
        machine.program(programs / name, f'touch "{programs}/ran"; exit 1')
    assert f"no Python 3.11 or newer. Run `{mend}`" in first_prompt("a")
    assert (programs / "ran").exists() == (system != "Darwin")  # there it is Apple's stub
    assert mend in run(TE, "doctor").stderr


def test_debians_python_without_venv_is_told_apart(programs):
    machine.program(programs / "apt-get", "exit 1")
    machine.program(programs / "python3.12", "exit 4")  # as set_up.py --check does there
    assert "Run `sudo apt install python3.12-venv`" in first_prompt("a")


def test_git_bash_tries_the_py_launcher(programs):
    machine.program(programs / "uname", "echo MINGW64_NT-10.0")
    machine.program(programs / "py", f'[ "$1" = -3 ] && shift && exec {machine.PYTHON} "$@"')
    machine.offline_uv(programs).unlink()
    run(TE, "--version").check_returncode()


def test_te_cmd_runs_te_in_the_environment_and_passes_its_status_on(installs):
    te = (machine.PYTHON, "-I", ROOT / "hooks" / "set_up.py", "--te")
    assert json.loads(run(*te, "usage", "--json").stdout)["total"]["requests"] == 0
    built = machine.set_up_note().read_text().strip()
    assert [run(each, *te[1:], "no-such-command").returncode for each in (te[0], built)] == [2, 2]
    assert len(installs()) == 1
