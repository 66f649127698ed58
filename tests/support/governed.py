"""A scripted model that reports what context it likes, so that small requests can look large."""

import json
import re

from tests.support import scripted_claude
from tests.support.hooks import ledger
from tests.support.scripted_claude import say, tool
from tokeneconomizer.claude.tool_result import content_text
from tokeneconomizer.lab.session.billing import Meter

MODEL, PREFIX = "claude-opus-5-6", 20_000
# Balanced's growths of 40k, 60k and 198k. The host compacts nothing under 67k.
WHEN_COLD, AT_PROMPT, CEILING = 67_000, 80_000, 218_000
OVER_PROMPT, OVER_CEILING = 150_000, CEILING + 1_000
RECALL = "mcp__tokeneconomizer__recall"
FIRST = "Build the shop, and never touch vendor/."


def echo():
    return tool("Bash", command="echo hello")


def asks_for_summary(request):
    return "<summary> block" in json.dumps(request["messages"][-2:])


def summaries(requests):
    return [at for at, request in enumerate(requests) if asks_for_summary(request)]


def compactions():
    return [(r["cause"], r["reason"], r["before"], r["after"]) for r in ledger("compaction")]


def methods():
    return [record["method"] for record in ledger("compaction")]


def sent(request):
    """All the text of a request's messages."""
    contents = (message["content"] for message in request["messages"])
    blocks = [b for c in contents for b in ([{"text": c}] if isinstance(c, str) else c)]
    return "\n".join(block.get("text") or content_text(block.get("content")) for block in blocks)


def digest_in(request):
    whole = r"(?ms)^<folded-conversation>$.*^</folded-conversation>"
    return "".join(re.findall(whole, sent(request)))


def users_words(digest):
    """As a reader of the marks finds them."""
    return [words for _, words in re.findall(r"(?ms)^<(user\d*)[^\n]*>\n(.*?)\n</\1>$", digest)]


def answered(size):
    """The context once the response has joined it."""
    return size + scripted_claude.USAGE["output_tokens"]


class Model:
    """`play` takes pairs of a context's size and a reply. Its summaries recall nothing."""

    def __init__(self, monkeypatch):
        self._usage = scripted_claude.USAGE | {"input_tokens": 0}
        monkeypatch.setattr(scripted_claude, "USAGE", self._usage)
        self.summary = "<summary>Nothing is recalled.</summary>"

    def play(self, *steps):
        script = iter(steps)

        def answer(request):
            if asks_for_summary(request):
                return say(self.summary)
            return self.at(*next(script, (PREFIX, say("done"))))

        return answer

    def at(self, size, reply):
        self._usage["cache_read_input_tokens"] = size - self._usage["cache_creation_input_tokens"]
        return reply

    def growing_to(self, size):
        """A first turn that ends at this size."""
        return self.play((PREFIX, echo()), (size, say("grown")))

    def long_turn(self):
        """A turn that passes the ceiling with parallel calls, and goes on."""
        return self.play((PREFIX, echo()), (OVER_CEILING, echo() + echo()), (30_000, say("done")))


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def whole(request):
    """The schemas that are part of the cached prefix."""
    return {t["name"]: t for t in request["tools"] if not t.get("defer_loading")}


def agent(task, kind="general-purpose", **more):
    more = {"run_in_background": False} | more
    return tool("Agent", description="a task", prompt=task, subagent_type=kind, **more)


def by_task(**scripts):
    """A model with a script for each agent, by the word in its task. `main` is the user's own."""
    steps = {task: iter(script) for task, script in scripts.items()}
    return lambda request: next(steps[task_of(request, steps)], say("done"))


def task_of(request, tasks):
    first = sent({"messages": request["messages"][:1]})
    return next((task for task in tasks if re.search(rf"(?m)^{task}$", first)), "main")


def keeps_cache(requests):
    """Whether each of these requests reads all that the one before it was sent."""
    meter = Meter()
    used = [meter.usage(request, say("a reply")) for request in requests]
    cached = [u["cache_read_input_tokens"] + u["cache_creation_input_tokens"] for u in used]
    return [u["cache_read_input_tokens"] for u in used[1:]] == cached[:-1]


def write_skill(folder, name, description, body="Do it."):
    (folder / "skills" / name).mkdir(parents=True)
    text = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
    (folder / "skills" / name / "SKILL.md").write_text(text)
