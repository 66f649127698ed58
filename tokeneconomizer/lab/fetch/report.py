"""A fetch run's figures, as JSON and as text. Every rate is over all tasks."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import fingerprints, scoring
from tokeneconomizer.lab.fetch import reading, score, tasks
from tokeneconomizer.lab.scoring import Row, Scored
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument
from tokeneconomizer.report.table import MIN_SAMPLE, DataTable, Rate

KINDS = ("body", "structure", "resource", "file")
_DETAIL_LINES = 20
_OVERLAP = ("recall", "precision", "f1")
_PASSING = ("mean_ms", "p50_ms", "p95_ms")
_ALL = ("mean_all_attempts_ms", "all_attempts_p50_ms", "all_attempts_p95_ms")


def document(scored: Scored) -> ReportDocument:
    methods = [_method(name, scored.rows(name)) for name in scored.run.manifest.config["methods"]]
    methods.sort(key=lambda method: -method["passed"])
    for method in methods:
        method["rank"] = 1 + sum(other["passed"] > method["passed"] for other in methods)
    provenance, made = scored.provenance(), scored.provenance_lines()
    if mixed := [method["name"] for method in methods if len(method["executables"]) > 1]:
        caveat = f"the results of {', '.join(mixed)} come from more than one executable"
        provenance |= {"label": scoring.DIAGNOSTIC, "caveats": [*provenance["caveats"], caveat]}
        made.append(Paragraph(f"This result is {scoring.DIAGNOSTIC}: {caveat}."))
    shown = ReportDocument(
        {"version": 1, "label": provenance["label"], "methods": methods, "run": provenance}
    )
    for section in (_ranking, _by_kind, _overlap, _latency, _failures, _executables):
        shown.add(*section(methods))
    shown.add(*made)
    return shown


def _method(name: str, rows: list[Row]) -> Json:
    passed = [row for row in rows if row.score.passed]
    returned = int(sum(row.score.metrics["bytes"] for row in rows))
    scored = [row.score.metrics for row in rows if "f1" in row.score.metrics]
    latency = scoring.latency(rows)
    figures = {
        key: None if latency[group][figure] is None else round(latency[group][figure], 1)
        for group, keys in (("passing calls", _PASSING), ("all calls", _ALL))
        for key, figure in zip(keys, ("mean", "median", "p95"), strict=True)
    }
    classes = Counter(row.score.details.get("class") for row in rows)
    return {
        "name": name,
        "tasks": len(rows),
        "passed": len(passed),
        "pass_rate": Rate(len(passed), len(rows)).to_json(),
        "request_errors": classes[score.REQUEST_ERROR],
        "unmet_requirements": classes[score.UNMET],
        "hit_deadline": sum(row.call.hit_deadline for row in rows),
        "bytes_returned": returned,
        "bytes_per_passed_task": round(returned / len(passed)) if passed else None,
        "by_kind": {
            kind: {"tasks": count, "passed": sum(r.case.expected["kind"] == kind for r in passed)}
            for kind, count in Counter(row.case.expected["kind"] for row in rows).items()
        },
        "body": {"n": len(scored)}
        | {key: round(fmean(m[key] for m in scored), 4) if scored else None for key in _OVERLAP},
        "latency_of": "mean_ms, p50_ms and p95_ms are of passing calls only",
        **figures,
        "executables": dict(Counter(row.call.details["executable"] for row in rows)),
        "results": [
            {
                "task": row.case.id,
                "kind": row.case.expected["kind"],
                "passed": row.score.passed,
                "class": row.score.details.get("class"),
                "detail": row.score.details.get("detail", []),
                "ms": round(row.call.seconds * 1000, 1),
                "bytes": int(row.score.metrics["bytes"]),
                **{key: row.score.metrics.get(key) for key in _OVERLAP},
                "sha256": row.call.outputs,
            }
            for row in rows
        ],
    }


def _ranking(methods: list[Json]) -> list[Block]:
    table = DataTable(["Rank", "Method", "Passed", "Task pass rate", "Bytes per passed task"])
    for m in methods:
        rate, per_task = Rate(m["passed"], m["tasks"]), m["bytes_per_passed_task"]
        table.add(m["rank"], m["name"], m["passed"], rate, "-" if per_task is None else per_task)
    note = "Failed requests count as failed tasks, and the bytes are those of all calls."
    if methods[0]["tasks"] < MIN_SAMPLE:
        note += f" With under {MIN_SAMPLE} tasks, the order holds for these tasks only."
    return [table, Paragraph(note)]


def _by_kind(methods: list[Json]) -> list[Block]:
    kinds = [kind for kind in KINDS if kind in methods[0]["by_kind"]]
    table = DataTable(
        ["Passed", *map(str.title, kinds), "Request errors", "of them timeouts", "Unmet"]
    )
    for m in methods:
        counts = ("{passed:,} of {tasks:,}".format(**m["by_kind"][kind]) for kind in kinds)
        table.add(
            m["name"], *counts, m["request_errors"], m["hit_deadline"], m["unmet_requirements"]
        )
    return [table]


def _overlap(methods: list[Json]) -> list[Block]:
    if not methods[0]["body"]["n"]:
        return [
            Paragraph("Body recall, precision and F1: unavailable, with no complete reference.")
        ]
    table = DataTable(["Body words", "n", "Recall", "Precision", "F1"])
    for m in methods:
        table.add(m["name"], m["body"]["n"], *(f"{m['body'][key]:.3f}" for key in _OVERLAP))
    note = "Means over the tasks with a complete reference; a failed request scores zero."
    return [table, Paragraph(note)]


def _latency(methods: list[Json]) -> list[Block]:
    table = DataTable(["Latency, ms", "Of", "n", "Mean", "P50", "P95"])
    for m in methods:
        for calls, n, keys in (
            ("passing calls", "passed", _PASSING),
            ("all attempts", "tasks", _ALL),
        ):
            table.add(m["name"], calls, m[n], *("-" if m[k] is None else round(m[k]) for k in keys))
    return [table]


def _failures(methods: list[Json]) -> Iterator[Block]:
    for method in methods:
        failed = [result for result in method["results"] if not result["passed"]]
        if failed:
            yield Paragraph(f"{method['name']} failed {plural(len(failed), 'task')}:")
        for result in failed:
            yield Paragraph(f"{result['task']}: {result['class']}", "  ")
            details = "\n".join(result["detail"]).splitlines()
            yield from (Paragraph(line, "    ") for line in details[:_DETAIL_LINES] if line.strip())
            if more := len(details[_DETAIL_LINES:]):
                yield Paragraph(f"and {more:,} more lines, in --json", "    ")


def _executables(methods: list[Json]) -> list[Block]:
    table = DataTable(["Method", "Executable", "Results"])
    for method in methods:
        for fingerprint, count in method["executables"].items():
            table.add(method["name"], fingerprint[: fingerprints.SHOWN], count)
    return [table]


RUN_KIND = scoring.RunKind(
    score.score, (score, reading), document, lambda path: tasks.load(path).cases
)
