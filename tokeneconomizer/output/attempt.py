"""Running the filters that suit each section of one output, the most specific first."""

import re
from collections.abc import Iterable

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.output import extent, filters, flags, patch, select
from tokeneconomizer.output.rule import Rule, TimeLimit
from tokeneconomizer.output.run import Run, Short, long_times, split
from tokeneconomizer.output.shell.command import Pipeline, ShellLine, Simple
from tokeneconomizer.output.terminal import without_escapes

_ECHO_SCRIPTS = ("bun", "npm", "pnpm", "yarn")
_BANNER = re.compile(r"\A\n*(?:> (?:\S+@\S* .+|\S+)\n> .+|(?:yarn run v.+\n)?\$ .+)\n+")

_LOOPS = ("for", "while", "until")


# The steps that may have printed a stretch of the output, in their order, and that stretch.
Section = tuple[list[Pipeline], str]


def _printing_steps(line: ShellLine) -> list[Pipeline]:
    """The steps that have output of their own, as `sed -i` and `git add` have not."""
    steps = [step for step in line.real if step[0].program != "for" and not select.is_quiet(step)]
    return steps or line.real


def _sections_of(line: ShellLine, output: str) -> list[Section]:
    """The output, parted where a line of it is the work of an `echo` between two steps."""
    steps = _printing_steps(line)
    if len(steps) == 1 or not _runs_in_order(line):
        return [(steps, output)]
    lines, prints = split(output), set(map(id, steps))
    places: dict[str, int | None] = {}  # None for a line that comes more than once
    for number, text in enumerate(lines):
        places[text] = None if text in places else number
    found: list[Section] = []
    since: list[Pipeline] = []
    start = 0
    for step in line.pipelines:
        if id(step) in prints:
            since.append(step)
        elif (at := places.get(_echoed(step))) is not None and at >= start and _echoed(step):
            found += [(since, "\n".join(lines[start:at]))] if at > start else []
            found.append(([], lines[at]))
            since, start = [], at + 1
    return found + ([(since, "\n".join(lines[start:]))] if start < len(lines) else [])


def _runs_in_order(line: ShellLine) -> bool:
    return not any(step.operator == "&" or step[0].program in _LOOPS for step in line.pipelines)


def _echoed(step: Pipeline) -> str:
    return " ".join(step[0].args) if len(step) == 1 and step[0].program == "echo" else ""


class Shortener:
    """`filter` names each filter before it runs, so that a fault names the right one."""

    def __init__(
        self, line: ShellLine, output: str, exit_code: int, rules: Iterable[tuple[str, Json]]
    ) -> None:
        self.filter: str | None = None
        self._line, self._rules = line, [Rule(*rule) for rule in rules]
        self._output, self._exit_code, self._tight = output, exit_code, False

    @property
    def may_cut(self) -> bool:
        """Whether the middle may be cut, which it may not if every filter used was for data."""
        uses = (filters.FILTERS.get(name) for name in (self.filter or "").split("+"))
        return not all(use and use.never_cut for use in uses)

    def shorten(self, *, tight: bool = False) -> Short | None:
        self._tight, main = tight, self._line.main
        if main and self._rules:
            with TimeLimit(len(self._output)) as limit:
                if rule := self._users_rule(main, limit):
                    return rule.shorten(self._run(main, self._output))
        exports = (each for each in self._line.commands if each.program in ("export", ""))
        if not all(map(flags.are_known, exports)):
            return None  # a flag in a variable, for whichever tool reads it
        parts = _sections_of(self._line, self._output)
        short = self._section(*parts[0]) if len(parts) == 1 else self._sections(parts)
        if not (short and short.all_passed):
            return short
        if long_times(without_escapes(self._output)) - long_times(short.text):
            return Short([short.text], f"{short.left_out}, times of a second or more")
        # One tool's summary does not speak for the whole line.
        short.all_passed = len(_printing_steps(self._line)) == 1
        return short

    def _sections(self, parts: list[Section]) -> Short | None:
        shorts, used = [], []
        for steps, text in parts:
            short = self._section(steps, text)
            used += (self.filter or "").split("+") if short else []
            shorts.append(short or Short([text]))
        self.filter = "+".join(dict.fromkeys(used)) or None
        return _joined([short.text for short in shorts], shorts) if used else None

    def _run(self, command: Simple, text: str) -> Run:
        return Run(command, text, self._exit_code, tight=self._tight)

    def _users_rule(self, command: Simple, limit: TimeLimit) -> Rule | None:
        for rule in self._rules:
            self.filter = limit.filter_name = rule.name
            if rule.matches(command) and rule.applies(self._run(command, self._output)):
                return rule
        self.filter = None
        return None

    def _is_users(self, steps: list[Pipeline]) -> bool:
        """Among several steps a user's filter is not run, but it still switches ours off."""
        if self._line.main or not self._rules:
            return False
        with TimeLimit(len(self._output)) as limit:
            return any(self._users_rule(step[0], limit) for step in steps)

    def _section(self, steps: list[Pipeline], text: str) -> Short | None:
        self.filter = None
        if not steps or self._is_users(steps):
            return None
        line, run = ShellLine(steps), self._run(steps[0][0], text)
        if select.is_all_data(line):
            return None
        if len(steps) > 1:
            return self._of_several(steps, run)
        if claiming := filters.by_claim(line, run.text):
            return self._by_first([claiming], run)
        if select.is_html(run.text):
            return None
        own, runs_tasks = filters.by_command(run.command), select.runs_tasks(run.command)
        if short := self._in_turn(_suited(steps, run.text), run):
            has_banner = run.command.program in _ECHO_SCRIPTS and short.all_passed
            return _without_banner(short) if has_banner else short
        self.filter = own
        # What a tool's own filter does not recognise passes whole.
        return None if own and not runs_tasks else self._by_general(run)

    def _of_several(self, steps: list[Pipeline], run: Run) -> Short | None:
        data = [step for step in steps if _may_give_data(step)]
        tools = [step for step in steps if not _may_give_data(step)]
        if not all(map(select.gives_names_or_hits, data)):
            return self._beside_reads(steps, tools, run)
        suited = _suited(tools, run.text)
        shared = {name: tool for name, tool in suited.items() if not filters.FILTERS[name].alone}
        if short := self._in_turn(shared, run, exact=bool(data)):
            return short
        if data or any(filters.by_command(step[0]) for step in tools):
            return None
        return self._by_general(run) if all(_may_log(step[0]) for step in tools) else None

    def _beside_reads(self, steps: list[Pipeline], tools: list[Pipeline], run: Run) -> Short | None:
        is_sure_to_run = not any(step.operator == "||" for step in steps)
        for step in (steps[0], steps[-1]):
            if step not in tools or len(step) > 1 or not is_sure_to_run:
                continue  # a part of its report may be missing, and a file may have that part
            for name, command in _suited([step], run.text).items():
                self.filter, run.command = name, command
                places = {"is_first": step is steps[0], "is_last": step is steps[-1]}
                if short := extent.between_reads(name, run, **places):
                    return short
        self.filter = None
        return None

    def _by_general(self, run: Run) -> Short | None:
        if "\n@@ -" in run.text or not _may_log(run.command):
            return None
        return self._by_first(filters.GENERAL, run)

    def _by_first(self, names: list[str], run: Run) -> Short | None:
        before = self.filter
        for name in names:
            self.filter = name
            if short := filters.load(name).shorten(run):
                return short
        self.filter = before
        return None

    def _in_turn(self, suited: dict[str, Simple], run: Run, *, exact: bool = False) -> Short | None:
        """Each filter gets what the one before it left: `make check` may run several tools."""
        text, used, shorts = run.raw, list[str](), list[Short]()
        general = dict.fromkeys(filters.GENERAL if run.tight and not exact else (), run.command)
        for name, command in (suited | general).items():
            self.filter, use = name, filters.FILTERS[name]
            hidden = None if use.patches or use.alone else patch.HiddenPatches(text)
            given = self._run(command, hidden.text if hidden else text)
            short = extent.within_own(name, given, exact=exact) if used or not use.general else None
            if short and short.text.split() != given.text.split():
                used += [] if use.general else [name]
                if hidden and given.lost_progress:
                    shorts.append(Short([], "progress", all_passed=True))
                shorts.append(hidden.put_back(short) if hidden else short)
                text = shorts[-1].text
        self.filter = "+".join(used) or None
        return _joined([text], shorts) if used else None


def _suited(steps: list[Pipeline], text: str) -> dict[str, Simple]:
    """The filters for these steps, each with the command that it is told of."""
    found: dict[str, Simple] = {}
    commands = [step[0] for step in steps]
    if runner := next(filter(select.runs_tasks, commands), None):
        found = dict.fromkeys(filters.by_content(text + "\n"), runner)
    for name, command in {filters.by_command(each): each for each in commands}.items():
        if name:
            # What one step asks for with an option must not go with another's output.
            others = (c for c in commands if c.program == command.program and c is not command)
            options = [operand for other in others for operand in other.operands]
            found[name] = Simple([*command.words, *options]) if options else command
    return {name: each for name, each in found.items() if not _asks_for_more(commands, name, each)}


def _asks_for_more(commands: list[Simple], name: str, given: Simple) -> bool:
    """Whether a step whose lines the filter could take has a flag that is not known."""
    is_by_content = filters.by_command(given) != name
    for command in commands:
        own = filters.by_command(command)
        if own:  # `git log -p` prints what the filter of `git diff` takes
            is_concerned = is_by_content or own == name or command.program == given.program
        else:
            is_concerned = is_by_content and select.runs_tasks(command)
        if is_concerned and not flags.are_known(command, name, own):
            return True
    return False


def _may_give_data(step: Pipeline) -> bool:
    is_known = filters.by_command(step[0]) or select.runs_tasks(step[0])
    return select.gives_data(step) or (not is_known and select.names_a_data_file(step[0]))


def _may_log(command: Simple) -> bool:
    """As against printing a file that it is given, or the plan that a dry run is there to show."""
    is_plan = command.has("--dry-run", "--dryrun", "--dry", "--list", "--what-if")
    return not (is_plan or select.names_a_data_file(command))


def _joined(texts: list[str], shorts: list[Short]) -> Short:
    parts = (part for short in shorts for part in short.left_out.split(", ") if part)
    lossy = [short for short in shorts if short.left_out]
    all_passed = bool(lossy) and all(short.all_passed for short in lossy)
    return Short(texts, ", ".join(dict.fromkeys(parts)), all_passed=all_passed)


def _without_banner(short: Short) -> Short:
    """Without npm's, pnpm's or yarn's echo of the script, which a passing run has no need of."""
    rest = _BANNER.sub("", short.text)
    is_one_of_several = "\n> " in f"\n{rest}" or "\n$ " in f"\n{rest}"  # it names its package
    return short if is_one_of_several else Short([rest], short.left_out, all_passed=True)
