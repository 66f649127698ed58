import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable, size
from tokeneconomizer.cli.output import show, styled
from tokeneconomizer.lab.demo import hooks, sample
from tokeneconomizer.lab.sandbox import temporary_sandbox
from tokeneconomizer.report.table import WIDTH, DataTable, paragraph

_LINES_BEFORE, _LINES_AFTER = 6, 24


@click.command("demo")
def demo_command() -> None:
    """Show what the plugin does. Needs no account.

    It replays sample sessions with and without the plugin, and then runs real commands through
    the real hooks. All of it happens in a temporary folder: your settings and ledger are
    untouched.
    """
    show(sample.document())
    click.echo(f"\n{styled('The filters: real commands through the real hooks', 'bold')}\n")
    with temporary_sandbox() as sandbox:
        for step in hooks.steps(sandbox):
            click.echo(styled(f"{step.title}: {step.command}", "bold"))
            _show("Before, as Claude Code would send it", step.before, _LINES_BEFORE)
            _show("After", step.after, _LINES_AFTER)
            click.echo()
        if faults := sandbox.fault_names():
            raise UserError(f"the hooks met faults ({', '.join(faults)}); run `te doctor`")
        if len(sandbox.records("prompt")) != len(hooks.PROMPTS):
            raise UserError("the hooks did not log each prompt once; run `te doctor`")
        prompts = DataTable(["Prompt (not stored)", "Outcome", "Reason"])
        for text, record in zip(hooks.PROMPTS, sandbox.records("prompt"), strict=True):
            prompts.add(text, record.get("outcome"), record.get("reason"))
        outputs = DataTable(
            ["Command", "Filter", "Reason", "Raw bytes", "Host bytes", "Sent bytes"]
        )
        for record in sandbox.records("tool_output"):
            names = (record.get(key) or "-" for key in ("family", "filter", "reason"))
            outputs.add(*names, *map(record.get, ("raw_bytes", "host_bytes", "sent_bytes")))
    click.echo(f"{styled('The ledger', 'bold')}\n\n{prompts.text()}\n\n{outputs.text()}\n")
    click.echo(
        paragraph(
            "Host bytes are what Claude Code would have sent. Bytes avoided are not yet tokens "
            "saved: only a paired trial (te ab) shows that."
        )
    )


def _show(title: str, text: str, most: int) -> None:
    lines = printable(text, lines=True).expandtabs(4).split("\n")
    click.echo(f"  {title} ({plural(size(text), 'byte')}, {plural(len(lines), 'line')}):")
    if len(lines) > most:
        lines[most // 2 : -most // 2] = [f"⋮ {plural(len(lines) - most, 'more line')}"]
    for line in lines:
        click.echo(f"  │ {line if len(line) <= WIDTH - 4 else line[: WIDTH - 5] + '…'}".rstrip())
