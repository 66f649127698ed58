"""The form of a filters file, and the check of its examples.

A hook imports this only when such a file has changed.
"""

import difflib
import re
import warnings
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.output import select
from tokeneconomizer.output.rule import Rule, TimeLimit
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell import command as shell
from tokeneconomizer.settings import tomlfile
from tokeneconomizer.settings.tomlfile import UserFile, UserModel

MAX_PATTERN_CHARS = 2_000


def _compiles(pattern: str) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # such as for [[:digit:]], which Python would misread
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(f"not a Python regular expression: {error}") from None
    return pattern


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Pattern = Annotated[
    str, Field(min_length=1, max_length=MAX_PATTERN_CHARS), AfterValidator(_compiles)
]
Patterns = Annotated[list[Pattern], BeforeValidator(_as_list)]
Name = Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]


class Replacement(UserModel):
    pattern: Pattern
    with_: str = Field(alias="with")

    @field_validator("with_")
    @classmethod
    def _names_real_groups(cls, text: str, info: ValidationInfo) -> str:
        try:
            re.sub(info.data.get("pattern", ""), text if "pattern" in info.data else "", "")
        except (re.error, IndexError) as error:
            raise ValueError(f"not a valid replacement: {error}") from None
        return text


class Example(UserModel):
    name: str = ""
    command: str | None = None
    exit_code: int = 0
    input: str
    output: str


class Table(UserModel):
    """One filter. docs/output.md says what each key does."""

    description: str = ""
    match: Pattern
    when: Literal["always", "success", "failure"] = "always"
    unless: Pattern | None = None
    keep: Patterns = Field(default_factory=list)
    strip: Patterns = Field(default_factory=list)
    replace: Annotated[list[Replacement], BeforeValidator(_as_list)] = Field(default_factory=list)
    limit: int | None = Field(default=None, ge=1, strict=True)
    left_out: str = Field(default="", max_length=100, pattern=r"^[^\n]*$")
    examples: list[Example] = Field(default_factory=list)

    def fields(self) -> dict[str, Any]:
        """As rule.Rule takes them."""
        return self.model_dump(by_alias=True, exclude={"examples"})


class _File(UserFile):
    filters: dict[Name, Table] = Field(default_factory=dict)


def parse(path: str, text: str) -> dict[str, Table]:
    """The filters by name, or a UserError with the line of each mistake."""
    return tomlfile.parse(path, text, _File).filters


def example_problem(rule: Rule, example: Example) -> str | None:
    """Why the example fails, or None. No note is added, and no output is too small."""
    command = shell.Simple([])
    if example.command is not None:
        line = shell.parse(example.command)
        if line.main is None or select.is_verbatim(line):
            return "its command is a compound or reads a file, so no filter would run"
        command = line.main
    run = Run(command, example.input, example.exit_code)
    try:
        with TimeLimit(len(example.input)) as limit:
            limit.filter_name = rule.name
            if example.command is not None and not rule.matches(command):
                return f"match does not find the command: {command.text}"
            got = rule.shorten(run).text if rule.applies(run) else example.input
    except Fault as fault:
        return str(fault)
    wanted, actual = (text.strip("\n").split("\n") for text in (example.output, got))
    return "\n".join(difflib.unified_diff(wanted, actual, "expected", "got", lineterm="")) or None
