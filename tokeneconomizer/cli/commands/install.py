"""The commands that put the plugin into Claude Code's settings, check it, and take it out."""

import json
import os
import re
import sys
from dataclasses import asdict

import click

from tokeneconomizer.base import paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.base.values import table, text
from tokeneconomizer.claude import configured, folders, versions
from tokeneconomizer.claude.install import registration, status_line, target
from tokeneconomizer.claude.trim import changes
from tokeneconomizer.cli.options import json_option
from tokeneconomizer.cli.output import echo_json, styled
from tokeneconomizer.doctor import checks as doctor
from tokeneconomizer.doctor import host_check
from tokeneconomizer.report.table import paragraph

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("install")
def install_command() -> None:
    """Add the hooks and /tokeneconomizer to Claude Code.

    For a pip or uv install. Your own hooks and settings are kept. A marketplace install does not
    need this, and with both each hook still runs once.
    """
    host = target.current()
    done = "Added the hooks to" if registration.install(host) else "The hooks are already in"
    click.echo(f"{done} {printable(folders.user_settings())}")
    if left_out := registration.left_out(host.version):
        click.echo(
            paragraph(
                f"{host.doubt} Claude Code {versions.name(host.version)} does not know the hook "
                f"event {', '.join(left_out)}, so that is left out. With a newer one, run "
                "`te install` again.".lstrip()
            )
        )
    for finding in host_check.voided(host.version) if not host.doubt else ():
        click.echo(paragraph(f"{finding.text} {finding.action}"), err=True)
    click.echo("Start a new Claude Code session. Check with `te doctor`; undo with `te uninstall`.")


@click.command("uninstall")
def uninstall_command() -> None:
    """Take back all that te put in Claude Code's settings.

    That is the hooks of `te install`, the entries of `te trim` and the status line. The ledger
    and te's own settings are kept.
    """
    settings_file = printable(folders.user_settings())
    if registration.uninstall():
        click.echo(f"Removed the hooks from {settings_file}")
    else:
        click.echo(f"There are no hooks from `te install` in {settings_file}")
    if changes.undo():
        click.echo(f"Removed the trims from {settings_file}")
    if status_line.uninstall():
        click.echo(f"Took back the status line in {settings_file}")
    for folder in registration.misplaced():
        if any([registration.uninstall(folder), changes.undo(folder)]):
            click.echo(f"Removed te's entries from {printable(folders.user_settings(folder))}")
    if paths.NAME in dict(configured.enabled_plugins("")):
        click.echo(f"The marketplace install is still on: claude plugin uninstall {paths.NAME}")
    if re.search(rf"\b(te|{paths.NAME})['\"]? statusline\b", configured.status_line_command("")):
        click.echo("Your statusLine setting still runs te; remove it yourself.")
    click.echo(f"The ledger is kept in {printable(paths.ledger_dir())}")


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check the install and recent faults, and say what to do.

    Exits with 1 if there is a problem.
    """
    findings = list(doctor.examine())
    problems = sum(finding.status == "problem" for _, finding in findings)
    if as_json:
        checks = [{"check": name, **asdict(finding)} for name, finding in findings]
        echo_json({"problems": problems, "findings": checks})
    else:
        for name, finding in findings:
            label = f"{finding.status:9}{name:13}"
            line = paragraph(finding.text.replace("\n", "; "), label)
            status = styled(finding.status, _COLOURS[finding.status])
            click.echo(line.replace(finding.status, status, 1))
            if finding.action:
                click.echo(paragraph(finding.action, "-> ".rjust(len(label) + 3)))
        click.echo(f"\n{plural(problems, 'problem') if problems else 'No problems'} found.")
    if problems:
        raise SystemExit(1)


def set_status_line(*, replace: bool) -> None:
    """The dialogue of `te statusline --install`."""
    target.current().require_support()
    own = status_line.users_own()
    if own is not None and not replace:
        shown = printable(text(table(own).get("command")) or json.dumps(own))
        found = f"You have a status line of your own:\n  {shown}"
        if not (sys.stdin and sys.stdin.isatty()):
            raise UserError(f"{found}\nIt is untouched. To replace it, add --replace.")
        if not click.confirm(f"{found}\nReplace it? `te uninstall` puts it back."):
            click.echo("Nothing was changed.")
            return
    done = "Set the status line in" if status_line.install(own) else "The status line is already in"
    click.echo(f"{done} {printable(folders.user_settings())}")
    if configured.status_line_command(os.getcwd()) != status_line.wanted()["command"]:
        click.echo("In this folder, a project's or your organisation's own line overrides it.")
    click.echo("Undo with `te uninstall`.")
