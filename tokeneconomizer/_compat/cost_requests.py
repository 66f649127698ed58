from tokeneconomizer._compat.host_conversation import Response
from tokeneconomizer.cost.requests import Request
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.transcript.counts import NAMES


def copy_of(response: Response) -> Request:
    used = Tokens(*(response.counts[name] or 0 for name in NAMES))
    return Request(response.time, response.model, used)
