"""The tests that scripts/check-windows leaves out, and why. Every other test runs on Windows.

An entry is the start of a test's id under tests/, and may hold `*`.
"""

from fnmatch import fnmatchcase
from pathlib import Path

LEFT_OUT = {
    "They drive the Linux host; windows/ drives the win32 one": """
        e2e/
    """,
    "They test what refuses to start on Windows: trials, and three benchmarks": """
        lab/ab/test_ab_from_git.py lab/ab/test_ab_profile.py lab/ab/test_ab_setups.py
        lab/ab/test_ab_tasks.py lab/test_driver.py lab/test_fetch.py lab/test_processes.py
        lab/ab/test_ab_regression.py::test_a_fixture_gives
        lab/ab/test_ab_regression.py::test_what_leaves_the_folder
        lab/session/test_session_report.py::test_with_no_host
        lab/test_demo.py::test_the_hook_benchmark
        contract/test_command_line.py::*bench?hooks contract/test_command_line.py::*bench?fetch
    """,
    "They run shell scripts or the POSIX launcher": """
        hook/test_boundary.py hook/test_environment.py hook/test_launcher.py stress/test_limits.py
        base/test_files.py::test_python_the_launcher
        claude/install/test_install.py::test_the_installed_hooks_run
        claude/install/test_install.py::test_the_plugin_
        claude/install/test_install.py::test_a_launcher_that_pip_removed
        claude/test_other_hooks.py::test_a_host_that_does_not_name
        contract/test_stored.py::test_a_fact_is_told
        doctor/test_doctor.py::test_recent_faults_come_with_advice
        doctor/test_doctor.py::test_faults_from_before_the_set_up
        doctor/test_doctor.py::test_a_status_line_that_cannot_find_te
        lab/test_runs.py::test_the_machine_is_kept_awake
        report/test_statusline.py::test_a_closed_stdin
    """,
    "They need a program that is not set up under Wine: git, Node, Chromium, bwrap or env": """
        mod/ claude/test_other_hooks.py::test_from_a_worktrees_subfolder
        guards/test_facts.py::test_facts_of_the_first_rule
        lab/test_demo.py::test_the_demo_shows_real_output
        output/test_flags.py::test_context_that_a_setting_asks_for
        output/test_needed_facts.py::test_a_hunk_names_the_function
        report/test_page.py::test_chromium report/test_page.py::test_it_follows_the_readers
        report/test_page.py::test_nothing_is_cut_off
        report/test_projects.py::test_subfolders_and_worktrees
        stress/test_bad_machine.py::test_where_nothing_can_be_written
    """,
    "They need fork, fcntl, a FIFO, a POSIX terminal or a change of TZ's rule": """
        claude/install/test_hosts_and_folders.py claude/install/test_status_line.py
        ledger/test_parallel.py stress/test_long_lived.py
        ledger/test_append.py::test_two_hooks_never_hold
        ledger/test_ingest.py::test_every_listed_config_folder
        ledger/test_recovery.py::test_the_work_of_a_worker_that_dies
        report/test_periods.py::test_the_title_has_the_offset*TZ=UTC+2
        report/test_periods.py::test_the_title_has_the_offset*CET-1CEST
        stress/test_hostile_text.py::test_in_the_terminal
    """,
    "They need file modes, which Windows lacks, or symbolic links, which Wine 10 cannot make": """
        base/test_files.py::test_an_atomic_write_keeps_links
        base/test_files.py::test_new_files_and_folders_are_private
        claude/install/test_install.py::test_links_to_the_users_dotfiles
        claude/trim/test_evidence.py::test_trims_made_through_a_link
        contract/test_command_line.py::*858b029-ledger?verify
        doctor/test_doctor.py::test_a_linked_projects_folder
        doctor/test_doctor.py::test_a_ledger_that_others_can_list
        ledger/test_append.py::test_only_its_owner
    """,
    "They pass, but take most of a minute or more under Wine": """
        report/test_audit.py::test_any_usage_and_any_odd_field
        stress/test_fuzz.py stress/test_writers.py
    """,
}
_PATTERNS = [f"{entry}*" for entries in LEFT_OUT.values() for entry in entries.split()]


def _is_left_out(path, test=""):
    name = path.relative_to(Path(__file__).parent).as_posix() + test
    return any(fnmatchcase(name, pattern) for pattern in _PATTERNS)


def ignore_file(collection_path):
    """Some cannot even be imported. A file that is named on the command line is still run."""
    return _is_left_out(collection_path) or None


def deselect(config, items):
    left_out = {
        item
        for item in items
        if _is_left_out(item.path, f"::{item.name}") and not _is_left_out(item.path)
    }
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
