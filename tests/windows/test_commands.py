"""`te` as a user of Windows types it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.hooks import call_hook, faults
from tests.support.transcripts import recent, report, write


def run_te(*arguments, code_page="cp1252", stdin=""):
    """The installed program, into a pipe."""
    done = subprocess.run(
        ["te", *arguments],
        env=os.environ | {"PYTHONIOENCODING": code_page},
        input=stdin.encode(),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture
def shop(sealed):
    """A project with one request."""
    (folder := sealed / "My Shop 日本").mkdir()
    write([recent(60, cwd=str(folder))])
    return folder


@pytest.mark.parametrize("code_page", ["cp1252", "cp437"])
def test_every_report_prints_whatever_the_code_page(shop, code_page):
    assert shop.name in run_te("usage", "--by", "project", code_page=code_page)
    for command in ("session", "audit", "tune"):
        assert shop.name in run_te(command, "--project", shop.name, code_page=code_page)
    for command in ("limits", "routing", "trim", "config", "facts", "ledger verify", "statusline"):
        assert run_te(*command.split(), code_page=code_page).strip()
    page = shop / "résumé 日本.html"
    assert run_te("report", "--out", str(page), code_page=code_page).strip() == str(page)
    assert shop.name in page.read_text("utf-8")


def test_a_folder_is_one_project_however_it_is_spelled(te, shop):
    spellings = [str(shop), str(shop).lower(), shop.as_posix()]
    write([recent(60, cwd=spelling) for spelling in spellings])
    rows = report(te, "--by", "project")["rows"]
    assert [(row["project"], row["requests"]) for row in rows] == [(str(shop), 3)]
    for wanted in (*spellings, f"{shop}\\src\\", "my shop 日本", "..\\MY SHOP 日本"):
        assert report(te, "--project", wanted)["total"]["requests"] == 3


def test_the_slash_command_keeps_the_backslashes_of_a_path(shop):
    (shop.parent / "plain").mkdir()
    write([recent(60, cwd=str(shop)), *[recent(60, cwd=str(shop.parent / "plain")) for _ in "ab"]])
    for typed, requests in ((f'"{shop}"', 1), (shop.parent / "plain", 2)):
        reply = call_hook(
            "UserPromptSubmit", prompt=f"/tokeneconomizer usage --json --project {typed}"
        )
        assert json.loads(reply["reason"])["total"]["requests"] == requests
    assert faults() == []


def test_text_is_not_taken_for_a_pattern_of_files_or_a_variable():
    Path("a.txt").touch()
    run_te("config", "set", "routing.models", "*")
    assert "*" in run_te("config", "get", "routing.models")


def test_the_earliest_and_the_latest_day_in_the_local_zone(te, shop):
    assert report(te, "--since", "1970-01-01", "--until", "9999-12-31")["total"]["requests"] == 1


@pytest.mark.parametrize(
    "command",
    [
        "ab run tasks.toml",
        "ab run tasks.toml --dry-run",
        "ab init --from-git .",
        "ab scenarios --all",
        "bench hooks",
        "bench fetch",
        "bench session",
    ],
)
def test_what_needs_posix_is_refused_before_it_starts(te, sealed, command):
    assert "Run it in WSL" in te(*command.split(), status=1).output
    assert [path for path in sealed.rglob("*") if path.is_file()] == []


def test_the_demo_needs_no_shell_and_no_git(te):
    shown = te("demo").output
    for expected in ("268 passed", "1 failed, 267 passed", "CONTINUATION"):
        assert expected in shown
    assert shown.count(" compressed ") == 2
