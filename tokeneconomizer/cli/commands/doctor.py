from dataclasses import asdict

import click

from tokeneconomizer.base.text import plural
from tokeneconomizer.cli.output import echo_json, json_option, styled
from tokeneconomizer.doctor import checks as doctor
from tokeneconomizer.report.table import paragraph

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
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
            text = paragraph(finding.text.replace("\n", "; "), label)
            click.echo(
                text.replace(finding.status, styled(finding.status, _COLOURS[finding.status]), 1)
            )
            if finding.action:
                click.echo(paragraph(finding.action, "-> ".rjust(len(label) + 3)))
        click.echo(f"\n{plural(problems, 'problem') if problems else 'No problems'} found.")
    if problems:
        raise SystemExit(1)
