"""What programs may build on. docs/api.md describes it; all else is private."""

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript.reader import forwards as read_transcript
from tokeneconomizer.claude.transcript.steps import Attachment, Call, Compaction, Prompt, Request
from tokeneconomizer.ledger.ingest import usage_of
from tokeneconomizer.ledger.reader import read as read_ledger
from tokeneconomizer.ledger.records import Record
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.output.decision import Verdict
from tokeneconomizer.output.options import compress

__all__ = [
    "Attachment",
    "Call",
    "Compaction",
    "Prompt",
    "Record",
    "Request",
    "Tokens",
    "ToolResult",
    "UserError",
    "Verdict",
    "compress",
    "read_ledger",
    "read_transcript",
    "usage_of",
]
