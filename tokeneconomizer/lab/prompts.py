"""The prompts that a replay is made of: from a file, or from the user's own transcripts."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from tokeneconomizer.base import files, jsonlite
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript import find, reader
from tokeneconomizer.claude.transcript.steps import INJECTED, SUMMARY, Attachment, Prompt
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.runformat import CorpusCase
from tokeneconomizer.settings.tomlfile import normal_key

MAX_FILE_BYTES = 20_000_000
Label = Literal["self_contained", "needs_context", "continuation", "injected"]


def _tidy_label(value: object) -> object:
    return normal_key(value).replace(" ", "_") or None if isinstance(value, str) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) and value else value or []


class _Line(BaseModel, coerce_numbers_to_str=True):
    prompt: Annotated[str, Field(pattern=r"\S")]
    id: str | None = None
    label: Annotated[Label | None, BeforeValidator(_tidy_label)] = None
    answer_has: Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_as_list)] = []


def from_file(path: Path) -> list[CorpusCase]:
    """JSON lines with `prompt`, and perhaps `id`, `label` and `answer_has`; or a prompt a line."""
    text = files.read_user_text(path, MAX_FILE_BYTES)
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise UserError(f"{path} holds no prompts; write one on each line")
    is_json = path.suffix.lower() in (".jsonl", ".json", ".ndjson") or lines[0][1].startswith("{")
    if is_json and lines[0][1].startswith("["):
        raise UserError(f"{path} is a JSON array; write one object a line, as jq -c '.[]' does")
    cases: dict[str, CorpusCase] = {}
    for position, (number, line) in enumerate(lines, 1):
        where = f"{path}, line {number}"
        read = _parse(line, where) if is_json else _Line(prompt=line)
        name = (read.id or "").strip() or f"{position:04}"
        if name in cases:
            raise UserError(f"{where}: the id {name} is used twice; give each prompt its own")
        expected = read.model_dump(include={"label", "answer_has"}, exclude_defaults=True)
        cases[name] = CorpusCase(id=name, input={"prompt": read.prompt}, expected=expected)
    return list(cases.values())


def from_transcripts(since: float | None, until: float | None) -> tuple[list[CorpusCase], int]:
    """What the user typed, oldest first, and how many rows of injected text were left out."""
    typed: dict[str, tuple[float, dict[str, Any]]] = {}
    injected = set()
    for path, _, changed in find.everywhere():
        if find.owner(path)[2] or changed / 1e9 < (since or 0):
            continue
        for step in reader.forwards(path, sidechains=True):
            moment = step.time or changed / 1e9
            in_period = (since or 0) <= moment < (until or math.inf)
            if not (in_period and isinstance(step, Prompt | Attachment) and step.text.strip()):
                continue
            # A fork repeats its parent's rows.
            name = fingerprints.of_value([moment, step.text])[: fingerprints.SHOWN]
            if isinstance(step, Prompt) and not step.is_command:
                attached = {"attachments": True} if step.has_attachments else {}
                typed[name] = moment, {"prompt": step.text, **attached}
            elif isinstance(step, Prompt) or step.kind in (INJECTED, SUMMARY):
                injected.add(name)
    ordered = sorted(typed, key=lambda name: typed[name][0])
    return [CorpusCase(id=name, input=typed[name][1]) for name in ordered], len(injected)


def _parse(line: str, where: str) -> _Line:
    try:
        fields = jsonlite.loads(line.removesuffix(","))
        return _Line.model_validate({normal_key(key): value for key, value in fields.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        key = problem["loc"][0] if problem["loc"] else "text"
        message = "needs some text" if key == "prompt" else problem["msg"].lower()
        raise UserError(f"{where}: {key}: {message}") from None
    except (ValueError, AttributeError):
        raise UserError(
            f'{where}: not a JSON object; write one like {{"prompt": "what is a closure"}} on '
            "each line"
        ) from None
