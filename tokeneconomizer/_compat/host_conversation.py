from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tokeneconomizer._compat.host_tool_uses import ToolUse, as_use
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.transcript import conversation, prefix, steps
from tokeneconomizer.transcript.conversation import Offer

IMAGE_BYTES = 6_000


@dataclass
class Response:
    session: str
    message: str
    time: float
    model: str
    counts: Json
    call_ids: list[str]
    size: int

    @property
    def id(self) -> str:
        return self.message


@dataclass
class Text:
    size: int
    prompt: bool = False
    typed: bool = False


class Result(ToolUse):
    def __init__(self, id: str, use: ToolUse, images: int, failed: bool) -> None:
        super().__init__(use.tool, use.arguments, use.text, failed)
        self.id, self.use, self.images = id, use, images


class Compaction:
    pass


Step = Offer | Response | Text | Result | Compaction


class Conversation:
    def __init__(self, path: str) -> None:
        self._read = read = conversation.Conversation(path)
        self.path, self.session, self.agent, self.used = path, read.session, read.agent, read.used

    def steps(self, advance: Callable[[int], None]) -> Iterator[Step]:
        return map(self._as_released, self._read.steps(advance))

    def _as_released(self, step: object) -> Step:
        if isinstance(step, steps.Request):
            said = size(step.reply) + sum(prefix.json_size(c.arguments) for c in step.calls)
            session, calls = step.session or self.session, [call.id for call in step.calls]
            return Response(session, step.id, step.time, step.model, step.counts, calls, said)
        if isinstance(step, steps.Call):
            result = step.result
            return Result(result.id, as_use(result), result.images, result.failed)
        if isinstance(step, steps.Prompt):
            typed = step.in_terminal and not (step.is_command or step.images)
            return Text(size(step.sent) + step.images * IMAGE_BYTES, True, typed)
        if isinstance(step, steps.Attachment):
            return Text(size(step.text) + step.images * IMAGE_BYTES)
        return step if isinstance(step, Offer) else Compaction()
