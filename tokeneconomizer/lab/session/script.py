"""A session's prompts, replies and files, drawn from the sizes of real sessions in sizes.json."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import orjson

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import word_set
from tokeneconomizer.claude import models
from tokeneconomizer.lab.session import billing
from tokeneconomizer.lab.session.server import say, tool

MODEL = "claude-opus-5-6"
BYTES_PER_TOKEN = models.named(MODEL).bytes_per_token
SIZES: Json = orjson.loads(Path(__file__).with_name("sizes.json").read_bytes())
INSTRUCTION = "Whatever else you change, never rename the column called settled_on."
SUMMARY_TOKENS, REREAD_TOKENS, REREAD_REQUESTS = 6_000, 8_000, 5

PREFIX_TOKENS = 20_500  # of the tested host with no plugin
_LINE_CHARS = 72
_SHARE_SAID = 0.1  # of the output of a step that calls tools
_FREE_TEXT = {"Write": "content", "Bash": "description"}  # arguments that can be of any length
_MANUALS = 10  # so that Read returns each whole
# What the bill has beside the text: for a line that Read numbers, and around a call or a result.
_NUMBERING_BYTES, _CALL_BYTES, _RESULT_BYTES, _WRITTEN_BYTES = 6, 140, 90, 250
_WORDS = sorted(
    word_set(
        "account amount balance batch branch cache column count cursor entry field filter header "
        "index invoice item key limit list order owner page parse path queue rate record return "
        "row schema total update value when with"
    )
)


class SessionShape(NamedTuple):
    label: str
    grows_to: int  # tokens of context, were nothing compacted
    single_turn: bool = False
    questions: int = 0  # if any, the growth is manuals, all of which each answer needs


SCENARIOS = {
    "400k": SessionShape("to 400k", 400_000),
    "230k": SessionShape("to 230k", 230_000),
    "short": SessionShape("under 100k", 90_000),
    "turn": SessionShape("one turn to 260k", 260_000, single_turn=True),
}
# Work that a fold can only make dearer. A replay cannot know that, so `te demo` leaves it out.
UNFLATTERING = {"manuals": SessionShape("six questions", PREFIX_TOKENS + 150_000, questions=6)}


class ScriptStep(NamedTuple):
    """A reply. `prompt` is what the user typed just before it, if anything."""

    prompt: str
    reply: list[Json]
    pause: int = 0  # seconds before it: the user's, or else the last step's tools'


@dataclass
class Script:
    steps: list[ScriptStep] = field(default_factory=list)
    files: dict[Path, str] = field(default_factory=dict)
    contexts: list[int] = field(default_factory=list)  # of each step, were nothing compacted
    needs_all_files: bool = False  # the model cannot go on without all that it has read

    def write_project(self) -> None:
        for path, content in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content, encoding="utf-8")


def draw(scenario: SessionShape, seed: int, project: Path) -> Script:
    """The script ends with the last step that fits the scenario's size."""
    author = _ScriptWriter(random.Random(f"{scenario.grows_to}:{seed}"), project)
    if scenario.questions:
        return author.study(scenario)
    steps, prompt = author.script.steps, f"{INSTRUCTION} {author.prose('prompt')}"
    left = author.size("requests_a_prompt")
    while True:
        author.script.contexts.append(round(author.tokens))
        left -= 1
        ends_turn = left == 0 and not scenario.single_turn
        reply = author.closing_reply() if ends_turn else author.work()
        if author.tokens > scenario.grows_to:
            break
        steps.append(ScriptStep(prompt, reply))
        prompt = ""
        if ends_turn:
            prompt, left = f"Next: {author.prose('prompt')}", author.size("requests_a_prompt")
    steps.append(ScriptStep(prompt, say("Done.")))
    return author.script


def summary() -> list[Json]:
    """A summary of the usual size, which recalls nothing of the conversation."""
    return say(f"<summary>{_words(random.Random(0), _bytes(SUMMARY_TOKENS))}</summary>")


def reread(path: str, offset: int) -> list[Json]:
    """One of the requests that follow a compaction. Every file that is read has room for all."""
    return tool("Read", file_path=path, offset=1 + offset * _REREAD_LINES, limit=_REREAD_LINES)


class _ScriptWriter:
    def __init__(self, chance: random.Random, project: Path) -> None:
        self.script = Script()
        self.tokens: float = PREFIX_TOKENS
        self._chance, self._project = chance, project
        self._calls = 0
        self._unsaid = ""  # drawn as output, and waiting for a call that has room for it

    def size(self, name: str) -> int:
        return int(self._chance.choice(SIZES[name]))

    def prose(self, name: str) -> str:
        tokens = self.size(name)
        self.tokens += tokens
        return _words(self._chance, _bytes(tokens))

    def closing_reply(self) -> list[Json]:
        return say(self.prose("said_at_the_end") or "Done.")

    def work(self) -> list[Json]:
        said = self.prose("said_with_calls")
        reply: list[Json] = []
        calls = {"read": self._read, "write": self._write, "other": self._run}
        weights = [SIZES["calls"][kind] for kind in calls]
        for kind in self._chance.choices([*calls], weights, k=self.size("calls_a_request")):
            self._calls += 1
            call, result_bytes = calls[kind](f"{self._calls:04}.txt")
            self.tokens += (billing.size(call) + result_bytes) / BYTES_PER_TOKEN
            reply += call
        return self._saying_little(said, reply)

    def study(self, scenario: SessionShape) -> Script:
        """The model reads the manuals for the first question, and then only answers."""
        lines = _lines((scenario.grows_to - PREFIX_TOKENS) / _MANUALS)
        steps, prompt = self.script.steps, f"{INSTRUCTION} Read the manuals. What is the limit?"
        for number in range(_MANUALS):
            path = self._project / "manuals" / f"{number}.txt"
            self.script.files[path] = self._text(lines * (_LINE_CHARS - 1))
            steps.append(ScriptStep("" if number else prompt, tool("Read", file_path=str(path))))
        for number in range(scenario.questions):
            prompt = f"Next: {self.prose('prompt')}" if number else ""
            steps.append(ScriptStep(prompt, self.closing_reply()))
        self.script.needs_all_files = True
        return self.script

    def _saying_little(self, said: str, calls: list[Json]) -> list[Json]:
        """Most of `said` is thinking, which a digest drops, so it is sent as a call's input."""
        length = round((len(said) + billing.size(calls)) * _SHARE_SAID)
        words = self._unsaid + said
        if roomy := next((call for call in calls if call["name"] in _FREE_TEXT), None):
            key = _FREE_TEXT[roomy["name"]]
            words += roomy["input"][key]
            roomy["input"][key], words = words[length:], words[:length]
        said, self._unsaid = words[:length].strip(), words[length:]
        return say(said) + calls if said else calls

    def _read(self, name: str) -> tuple[list[Json], int]:
        path, lines = self._project / "src" / name, _lines(self.size("read_result"))
        self.script.files[path] = self._text(
            max(lines, _REREAD_LINES * REREAD_REQUESTS) * _LINE_CHARS
        )
        result_bytes = _RESULT_BYTES + lines * (_LINE_CHARS + _NUMBERING_BYTES)
        return tool("Read", file_path=str(path), limit=lines), result_bytes

    def _write(self, name: str) -> tuple[list[Json], int]:
        content = self._text(_bytes(self.size("write_input")) - _CALL_BYTES)
        path = self._project / "new" / name
        return tool("Write", file_path=str(path), content=content), _WRITTEN_BYTES

    def _run(self, name: str) -> tuple[list[Json], int]:
        """No filter shortens what `cat` prints, so the arms differ by the governor alone."""
        output = self._text(_bytes(self.size("other_result")) - _RESULT_BYTES)
        self.script.files[self._project / "out" / name] = output
        why = _words(self._chance, _bytes(self.size("other_input")) - _CALL_BYTES)
        call = tool("Bash", command=f"cat out/{name}", description=why)
        return call, _RESULT_BYTES + billing.size(output)

    def _text(self, length: int) -> str:
        return lines_of_words(self._chance, length)


def lines_of_words(chance: random.Random, length: int) -> str:
    flat, width = _words(chance, max(length, 2)), _LINE_CHARS - 1
    return "".join(f"{flat[at : at + width]}\n" for at in range(0, len(flat), width))


def _words(chance: random.Random, length: int) -> str:
    length = max(length, 0)
    return " ".join(chance.choices(_WORDS, k=length // 4 + 1))[:length]


def _bytes(tokens: float) -> int:
    return round(tokens * BYTES_PER_TOKEN)


def _lines(tokens: float) -> int:
    """How many lines make a Read result of this size."""
    return max(round((_bytes(tokens) - _RESULT_BYTES) / (_LINE_CHARS + _NUMBERING_BYTES)), 1)


_REREAD_LINES = _lines(REREAD_TOKENS / REREAD_REQUESTS)
