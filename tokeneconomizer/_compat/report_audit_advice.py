from tokeneconomizer._compat.report_audit_replay import Output
from tokeneconomizer.cost.trace import NOT_ITEMISED, PREFIX, TOOL_OUTPUT, Account
from tokeneconomizer.report.audit.parts import NOTHING, PARTS, About
from tokeneconomizer.transcript.prefix import Piece
from tokeneconomizer.trim import trims

__all__ = ["PARTS", "About", "for_line", "for_output"]


def for_line(account: Account, used: set[Piece], shortened: set[str]) -> str:
    """Without the user's present state, it can only name the command that tells more."""
    piece = Piece(*account[1:])
    needed = piece in used or piece == NOT_ITEMISED or trims.is_core(piece)
    if account[0] == PREFIX and not needed and trims.entries_for(piece):
        return "te trim"
    return "te doctor" if account[0] == TOOL_OUTPUT and piece.name in shortened else NOTHING


def for_output(output: Output) -> str:
    shortened = {output.name} if output.avoidable else set()
    return for_line((TOOL_OUTPUT, output.kind, output.name), set(), shortened)
