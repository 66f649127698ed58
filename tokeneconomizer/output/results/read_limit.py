"""Tells the mod how much of a command's output the host is to read.

Of a failure the host sends the two ends of what it has read. Reading on makes them the true ends.
"""

from tokeneconomizer import settings
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import limits
from tokeneconomizer.settings.sections import Compression


def handle(call: HookCall) -> None:
    chosen = settings.get(Compression)
    if chosen.enabled and chosen.failing_commands:
        call.send({"value": str(limits.RAISED_READ_BYTES)})
