"""Lint findings grouped by rule, each message once, with every location as the tool wrote it."""


class Findings:
    """Takes a tool's lines in order, and groups the findings that no other line parts.

    Such a line may name the next package, in which the same path is another file.
    """

    def __init__(self) -> None:
        self._kept: list[str] = []
        self._count = 0
        self._examples: set[str] = set()
        self._blanks: list[str] | None = None  # since the last line that belongs to no finding
        self._found: list[tuple[str, str, list[str], list[str]]] = []  # rule, location, key, text

    def __len__(self) -> int:
        return self._count

    def add(self, rule: str, location: str, message: str) -> None:
        self._count += 1
        self._blanks = None
        self._found.append((rule, location, [message], [message]))

    def detail(self, line: str, *, example: bool = False) -> None:
        """A further line of the last finding. Findings that differ only in examples are one."""
        _, _, key, text = self._found[-1]
        text.append(line)
        if not example:
            key.append(line)
        else:
            self._examples.add(line)

    def other(self, line: str) -> None:
        """A line that belongs to no finding."""
        if line.strip():
            self._kept += [*self._groups(), *(self._blanks or ()), line]
            self._found, self._blanks = [], []
        elif self._blanks is not None:
            self._blanks.append(line)

    def lines(self) -> list[str]:
        return [*self._kept, *self._groups()]

    def _groups(self) -> list[str]:
        rules: dict[str, dict[tuple[str, ...], tuple[list[str], list[str]]]] = {}
        for rule, location, key, text in self._found:
            rules.setdefault(rule, {}).setdefault(tuple(key), (text, []))[1].append(location)
        lines = []
        for rule, messages in rules.items():
            lead = f"{rule}: " if rule else ""
            if rule and len(messages) > 1:
                lines.append(f"{rule}:")
                lead = "  "
            for (message, *rest), locations in messages.values():
                lines.append(f"{lead}{message} @ {', '.join(locations)}")
                for line in rest:
                    is_example = len(locations) > 1 and line in self._examples
                    lines.append(f"    {'(first) ' if is_example else ''}{line}")
        return lines
