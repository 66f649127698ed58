"""The task file that a user writes."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.settings import tomlfile

STARTER = Path(__file__).with_name("starter.toml")
DEFAULT_TOOLS = ("Bash", "Read", "Edit", "Write", "Glob", "Grep")
DEFAULT_TIMEOUT = 1800.0


def _usable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character; remove it")
    return text.strip()


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("is empty; fill it in")
    return text


OptionalText = Annotated[str, AfterValidator(_usable)]
Text = Annotated[OptionalText, AfterValidator(_not_empty)]
Texts = Annotated[list[Text], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


def runs_nothing(command: str) -> bool:
    return all(line.strip()[:1] in ("", "#") for line in command.split("\n"))


class TaskTurn(tomlfile.UserModel):
    """One prompt of a conversation. Its `check` runs before the next prompt is typed."""

    prompt: Text
    check: OptionalText = ""


def _as_turns(prompts: Any) -> Any:
    if not isinstance(prompts, list) or not prompts:
        raise ValueError('must list one prompt or more, such as ["Fix it.", "Now test it."]')
    return [{"prompt": turn} if isinstance(turn, str) else turn for turn in prompts]


class Task(tomlfile.UserModel):
    id: Annotated[Text, BeforeValidator(lambda v: str(v) if type(v) is int else v)]
    repo: Text
    prompt: Text = ""
    check: OptionalText = ""
    commit: OptionalText = ""
    setup: OptionalText = ""
    allowed_tools: Texts = Field(default_factory=lambda: list(DEFAULT_TOOLS))
    expected_commands: Texts = Field(default_factory=list)
    timeout: Annotated[float, Field(gt=0, le=7 * 86_400)] = DEFAULT_TIMEOUT
    prompts: Annotated[list[TaskTurn], BeforeValidator(_as_turns)] = Field(default_factory=list)

    @field_validator("allowed_tools")
    @classmethod
    def _are_no_options(cls, tools: list[str]) -> list[str]:
        if any(tool.startswith("-") for tool in tools):
            raise ValueError("names tools, such as Edit or Bash(git *), and no options")
        return tools

    @model_validator(mode="after")
    def _has_a_prompt_and_a_grader(self) -> "Task":
        if bool(self.prompt) == bool(self.prompts):
            found = "both prompt and prompts" if self.prompt else "no prompt"
            raise ValueError(
                f"the task {self.id} has {found}; give prompt for one turn, or prompts for several"
            )
        if runs_nothing(self.check):
            raise ValueError(
                f"the task {self.id} has no grader; add check, a shell command that exits 0 "
                "when the task is solved"
            )
        return self


class _TaskFile(tomlfile.UserFile):
    task: list[Task] = Field(default_factory=list)

    @field_validator("task", mode="before")
    @classmethod
    def _is_a_list(cls, tasks: Any) -> Any:
        if isinstance(tasks, dict):
            raise ValueError("write [[task]], with two brackets")
        return tasks


def load(path: Path, only: tuple[str, ...] = ()) -> list[Task]:
    """The tasks, each with its `repo` as a URL or an absolute path."""
    text = files.read_user_text(path)
    tasks = tomlfile.parse(str(path), text, _TaskFile).task
    if not tasks:
        raise UserError(f"{path} has no [[task]]; `te ab init` writes an example")
    ids = [task.id for task in tasks]
    for number, task in enumerate(tasks):
        if task.id in ids[:number]:
            problem = f"{task.id} is used twice; give each task its own"
            raise UserError(tomlfile.describe(str(path), text, ("task", number, "id"), problem))
        if not is_url(task.repo):
            task.repo = str((path.parent / os.path.expanduser(task.repo)).resolve())
    for name in only:
        if name not in ids:
            raise UserError(f"{path} has no task {name}; {tomlfile.suggest(name, ids)}")
    return [task for task in tasks if not only or task.id in only]


def is_url(repo: str) -> bool:
    return re.match(r"\w[\w+]*://|[\w.]+@[\w.-]+:", repo) is not None


def write_new(path: Path, data: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(data)
    except FileExistsError:
        raise UserError(f"{path} exists already; name another file") from None
