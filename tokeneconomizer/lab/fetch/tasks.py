"""The task file: what to fetch, and what a response must hold. Unresolved rules are refused."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.fetch.reading import folded, words
from tokeneconomizer.lab.runformat import CorpusCase
from tokeneconomizer.settings import tomlfile
from tokeneconomizer.settings.tomlfile import UserFile, UserModel

SHIPPED = Path(__file__).parent / "shipped" / "tasks.toml"
SITE = "{site}"  # in an address, the loopback server of the file's `site` folder

_KEYS = {
    "body": ("min_chars", "max_chars", "facts", "forbidden", "reference", "reference_complete"),
    "structure": ("fields", "records", "entries", "dynamic", "detail"),
    "resource": ("addresses",),
    "file": ("source",),
}
_PLACEHOLDER = re.compile(r"\s*(?:(?:TODO|TBD|FIXME)\b.*|(?i:todo|tbd)|\?+|\.\.\.|\{\{.*\}\}|)\s*")


def _resolved(text: str) -> str:
    if _PLACEHOLDER.fullmatch(text):
        raise ValueError(f"{text!r} is an unresolved rule; write what is required, or remove it")
    return text.strip()


def _pattern(text: str) -> str:
    try:
        if re.compile(text).search(""):
            raise ValueError("this pattern matches anything, so it requires nothing")
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


def _url(text: str) -> str:
    if not re.match(r"https?://[^/\s]|\{site\}/", text, re.I) or not text.isprintable():
        raise ValueError(f"an address is one line that starts with http://, https:// or {SITE}/")
    return text


Rule = Annotated[str, AfterValidator(_resolved)]
Pattern = Annotated[Rule, AfterValidator(_pattern)]


class RecordType(UserModel):
    type: Rule
    pattern: Pattern
    unique: int = Field(1, ge=1)


class FetchTask(UserModel):
    id: Rule
    kind: Literal["body", "structure", "resource", "file"]
    url: Annotated[Rule, AfterValidator(_url)]
    timeout: float | None = Field(None, gt=0, le=3_600)
    unresolved: str | bool = False
    min_chars: int | None = Field(None, ge=1)
    max_chars: int | None = Field(None, ge=1)
    facts: list[Rule] = Field(default_factory=list)
    forbidden: list[Rule] = Field(default_factory=list)
    reference: Rule | None = None
    reference_complete: bool = True
    fields: list[Rule] = Field(default_factory=list)
    records: list[RecordType] = Field(default_factory=list)
    entries: list[Rule] = Field(default_factory=list)
    dynamic: bool = False
    detail: Pattern | None = None
    addresses: list[Rule] = Field(default_factory=list)
    source: Rule | None = None

    @model_validator(mode="after")
    def _is_resolved(self) -> Self:
        for kind, keys in _KEYS.items():
            if kind != self.kind and (stray := self.model_fields_set.intersection(keys)):
                raise ValueError(
                    f"{min(stray)} is a rule of a {kind} task, not of a {self.kind} one"
                )
        if problem := self._problem():
            raise ValueError(f"the task {self.id} has an unresolved rule: {problem}")
        return self

    def _problem(self) -> str | None:
        if self.unresolved:
            why = f" ({self.unresolved})" if isinstance(self.unresolved, str) else ""
            return f"it is marked so{why}; settle that, and remove the key"
        if self.kind == "body" and not (self.min_chars or self.facts):
            return "an empty response would pass; give facts or min_chars"
        if self.min_chars and self.max_chars and self.min_chars > self.max_chars:
            return "min_chars is above max_chars"
        if both := set(map(folded, self.facts)) & set(map(folded, self.forbidden)):
            return f"{min(both)!r} is both a fact and forbidden"
        if self.dynamic != bool(self.detail):
            return "a dynamic list needs both `dynamic = true` and `detail`, its entries' address"
        if self.dynamic and self.entries:
            return "a dynamic list's names, ranks, prices and ids change; remove `entries`"
        if self.kind == "structure" and not (
            self.fields or self.records or self.entries or self.dynamic
        ):
            return "give fields, records, entries, or `dynamic = true`"
        if self.kind == "resource" and not self.addresses:
            return "give the addresses that the response must hold"
        if self.kind == "file" and not self.source:
            return "give `source`, a copy of the file to verify against"
        return None


class SiteRoute(UserModel):
    """A path of the site that does something other than send a file."""

    path: str = Field(pattern="^/")
    status: int = Field(200, ge=200, le=599)
    location: str | None = Field(None, pattern=r"^/[!-~]*$")
    delay: float = Field(0, ge=0, le=3_600)


class TaskFile(UserFile):
    site: str | None = None
    route: list[SiteRoute] = Field(default_factory=list)
    task: list[FetchTask] = Field(min_length=1)


class Tasks(NamedTuple):
    cases: list[CorpusCase]
    site: Path | None
    routes: list[SiteRoute]


def load(path: Path) -> Tasks:
    text = files.read_user_text(path)
    written = tomlfile.parse(str(path), text, TaskFile)
    site = None if written.site is None else _beside(path, written.site)
    if site and not site.is_dir():
        raise UserError(tomlfile.describe(str(path), text, ("site",), f"{site} is not a folder"))
    cases: dict[str, CorpusCase] = {}
    for number, task in enumerate(written.task):
        try:
            if task.id in cases:
                raise UserError(f"the id {task.id} is used twice; give each task its own")
            if task.url.startswith(SITE) and not site:
                raise UserError(f"{SITE} is unresolved; set `site` to the folder to serve")
            asked = {"url": task.url, "timeout": task.timeout}
            cases[task.id] = CorpusCase(id=task.id, input=asked, expected=_expected(task, path))
        except UserError as error:
            raise UserError(
                tomlfile.describe(str(path), text, ("task", number), str(error))
            ) from None
    return Tasks(list(cases.values()), site, written.route)


def _beside(path: Path, name: str) -> Path:
    return path.parent / name.replace("\\", "/")


def _expected(task: FetchTask, path: Path) -> dict[str, Any]:
    """The rules, with all that they need of other files, so that rescoring needs none of them."""
    expected = task.model_dump(include={"kind", *_KEYS[task.kind]} - {"reference_complete"})
    if task.reference:
        reference = files.read_user_text(_beside(path, task.reference))
        if not words(reference):
            raise UserError(f"the reference {task.reference} has no words; fill it, or remove it")
        expected["reference"] = reference if task.reference_complete else None
    if task.source:
        source = _beside(path, task.source)
        if not source.is_file() or not source.stat().st_size:
            raise UserError(f"the source {source} is missing or empty, so nothing can be verified")
        expected["source"] = {
            "sha256": fingerprints.of_file(source),
            "bytes": source.stat().st_size,
        }
    return expected
