"""Makes the preview that the host would have made, had the mod not raised its limit."""

from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import appended, originals


def handle(call: HookCall) -> None:
    event = call.event
    if call.replies or not event.fields.get("is_limit_raised"):
        return
    result = appended.of_command(event)
    if appended.is_past_usual_limit(event, result):
        path = originals.new_path(event.transcript, own=False)
        originals.save(path, result.output.encode(errors="replace"))
        call.send({"content": appended.usual_preview(result, path)})
