"""The running host's set-up, for a handler of one of the mod's events."""

from tokeneconomizer.base.values import table
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import configured
from tokeneconomizer.mechanisms import HostSetup


def host_setup(call: HookCall, model: str = "") -> HostSetup:
    merged = table(call.fetch("settings").fields.get("settings"))
    return HostSetup(layers=[merged, *configured.managed_by_option()], model=model)
