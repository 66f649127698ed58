from tokeneconomizer.hook.call import Call
from tokeneconomizer.hook.handlers import tool_output


def handle(call: Call) -> None:
    if call.event.tool == "Bash":
        tool_output.handle(call)
