import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import folders, versions
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.doctor import host_check
from tokeneconomizer.report.table import paragraph


@click.command("install")
def command() -> None:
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
