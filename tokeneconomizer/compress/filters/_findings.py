"""Lint findings grouped by rule, each message once, with every location as the tool wrote it."""

from __future__ import annotations


class Findings:
    """Takes a tool's lines in order. The groups stand where the first finding stood."""

    def __init__(self) -> None:
        self._before: list[str] = []
        self._after: list[str] = []
        self._found: list[tuple[str, str, list[str], list[str]]] = []  # rule, location, key, text

    def __len__(self) -> int:
        return len(self._found)

    def add(self, rule: str, location: str, message: str) -> None:
        self._found.append((rule, location, [message], [message]))

    def detail(self, line: str, *, example: bool = False) -> None:
        """A further line of the last finding. Findings that differ only in examples are one."""
        _, _, key, text = self._found[-1]
        text.append(line)
        if not example:
            key.append(line)

    def other(self, line: str) -> None:
        """A line that belongs to no finding."""
        if line.strip():
            (self._after if self._found else self._before).append(line)

    def lines(self) -> list[str]:
        rules: dict[str, dict[tuple[str, ...], tuple[list[str], list[str]]]] = {}
        for rule, location, key, text in self._found:
            rules.setdefault(rule, {}).setdefault(tuple(key), (text, []))[1].append(location)
        lines = list(self._before)
        for rule, messages in rules.items():
            lead = f"{rule}: " if rule else ""
            if rule and len(messages) > 1:
                lines.append(f"{rule}:")
                lead = "  "
            for (message, *rest), locations in messages.values():
                lines.append(f"{lead}{message} @ {', '.join(locations)}")
                lines += [f"    {line}" for line in rest]
        return lines + self._after
