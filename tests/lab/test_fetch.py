"""`te bench fetch`. Most methods here print a local file, named by the URL's last part."""

import base64
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tokeneconomizer.lab.fetch import methods
from tokeneconomizer.lab.fetch.reading import overlap, words

LOCAL = "local=sh fetch.sh {url}"


def task(name="a", kind="body", rules='facts = ["tide"]', url=None):
    url = json.dumps(url or f"https://example.com/{name}")
    return f'[[task]]\nid = "{name}"\nkind = "{kind}"\nurl = {url}\n{rules}\n'


@pytest.fixture
def bench(te):
    Path("fetch.sh").write_text('echo "$1" >>calls.log; cat "${1##*/}"\n')

    def run(tasks, *args, method=LOCAL, status=0):
        Path("tasks.toml").write_text(tasks)
        where = () if "--repair" in args else ("--out", "run", "--method", method)
        result = te("bench", "fetch", "tasks.toml", *where, *args, "--json", status=status)
        return result.stderr if status else json.loads(result.stdout)

    return run


def first_result(report):
    return report["methods"][0]["results"][0]


def calls():
    return [url.rpartition("/")[2] for url in Path("calls.log").read_text().split()]


def test_words():
    assert words("Ｓtraße [the ﬁle](https://x.y/a_(b)) 潮位a हिन्दी") == (
        ["strasse", "the", "file", "潮", "位", "a", "हिन्दी"]
    )
    assert overlap("b a a x", "a b c a a") == pytest.approx((3 / 5, 3 / 4, 2 / 3))


def test_the_shipped_tasks(te):
    report = json.loads(te("bench", "fetch", "--out", "run", "--json").stdout)
    failed = {
        method["name"]: {r["task"]: r["class"] for r in method["results"] if not r["passed"]}
        for method in report["methods"]
    }
    errors = dict.fromkeys(["not-found", "server-error", "timeout"], "request error")
    assert failed == {
        "filter": errors | dict.fromkeys(["script-only", "image-address"], "unmet requirement"),
        "curl": errors
        | dict.fromkeys(["script-only", "article", "legacy-charset"], "unmet requirement"),
    }
    best = report["methods"][0]
    assert (best["name"], best["hit_deadline"], report["label"]) == ("filter", 1, "clean")
    assert best["pass_rate"] == {"part": 12, "whole": 17, "n": 17, "rate": "too few to tell"}
    times = [result["ms"] for result in best["results"]]
    passing = [result["ms"] for result in best["results"] if result["passed"]]
    assert best["mean_all_attempts_ms"] == pytest.approx(sum(times) / 17, abs=0.2)
    assert best["mean_ms"] == pytest.approx(sum(passing) / 12, abs=0.2)
    assert best["bytes_per_passed_task"] == round(sum(r["bytes"] for r in best["results"]) / 12)

    text = te("bench", "rescore", "run").stdout
    assert "passing calls" in text
    assert "returned error: 404" in text
    assert max(map(len, text.split("\n"))) <= 80


DYNAMIC = "dynamic = true\ndetail = '^/item/\\d+'"
RECORDS = "records = [{ type = 'version', pattern = 'v\\d', unique = 2 }]"


@pytest.mark.parametrize(
    ("kind", "rules", "good", "bad"),
    [
        ("body", 'facts = ["rises 12 m"]', "<p>RISES <b>12</b>\nm", "<script>rises 12 m</script>"),
        ("body", 'facts = ["12"]', "**12**.", "120 or 12.5 or 3.12"),
        ("body", 'facts = ["a"]\nforbidden = ["Sign in"]', "a", "a [sign in](/x)"),
        ("body", "min_chars = 5\nmax_chars = 9", "12345", "<p>1</p>"),
        ("body", "min_chars = 5\nmax_chars = 9", "12345", "1234567890"),
        ("structure", 'fields = ["price"]', '[{"price": 0}]', '[{"price": null}]'),
        ("structure", RECORDS, "v1 v2", "v1 v1 v1"),
        ("structure", 'entries = ["pipe", "staff"]', "| pipe | staff |", "pipe"),
        ("resource", 'addresses = ["https://example.com/f?a&b"]', "<a href='f?a&amp;b'>", "f?a&b"),
        ("resource", 'addresses = ["/f.pdf"]', "See https://example.com/f.pdf.", "[x](/f.pdf.old)"),
        *(
            (
                "structure",
                DYNAMIC,
                f"[A](/item/1) [B](/item/2) {good}",
                f"[A](/item/1) [B](/item/2) {bad}",
            )
            for good, bad in [
                ("[C](https://www.example.com/item/3)", "[C](https://notexample.com/item/3)"),
                ('<a href="/item/3"><b>C</b></a>', "[C](/item/2?ref=x#top)"),
                ("[C](/item/3)", "[Read more](/item/3) [](/item/4) [$5](/item/5) [A](/item/6)"),
                ("[C](/item/3)", "[About](/about)"),
            ]
        ),
    ],
)
def test_a_normal_response_passes_only_if_the_requirement_is_met(bench, kind, rules, good, bad):
    Path("good").write_text(good)
    Path("bad").write_text(bad)
    report = bench(task("good", kind, rules) + task("bad", kind, rules))
    classes = [result["class"] for result in report["methods"][0]["results"]]
    assert classes == [None, "unmet requirement"]


@pytest.mark.parametrize(
    ("method", "passes"),
    [
        ("m=cat source.bin # {url}", True),
        ("m=cp source.bin {dir}/x; echo saved {url}", True),
        ("m=cat wrapped.json # {url}", True),
        ("m=echo {url}", False),
        ("m=head -c 200 source.bin >{dir}/source.bin # {url}", False),
        ('m=ln -s "$PWD/source.bin" {dir}/x # {url}', False),
    ],
)
def test_a_file_is_its_bytes_and_is_rescored_from_the_run_alone(bench, te, method, passes):
    data = bytes(range(256))
    Path("source.bin").write_bytes(data)
    Path("wrapped.json").write_text(json.dumps({"blob": base64.b64encode(data).decode()}))
    report = bench(task(kind="file", rules='source = "source.bin"'), method=method)
    assert first_result(report)["passed"] is passes

    Path("source.bin").unlink()
    before = Path("run/calls.jsonl").read_bytes()
    assert json.loads(te("bench", "rescore", "run", "--json").stdout) == report
    assert Path("run/calls.jsonl").read_bytes() == before


def test_a_link_that_a_method_leaves_is_no_file_of_its_own(bench):
    Path("source.bin").write_text("the tide")
    method = 'm=ln -s "$PWD/source.bin" {dir}/file; : {url}'
    report = bench(task(kind="file", rules='source = "source.bin"'), method=method)
    assert first_result(report)["passed"] is False


def test_a_method_that_returns_too_much_is_stopped(bench, monkeypatch):
    monkeypatch.setattr(methods, "MAX_BYTES", 10)
    report = bench(task(), method="m=echo the tide {url}; sleep 5")
    assert "more than 10 bytes" in first_result(report)["detail"][0]


def test_a_failed_call_scores_zero_and_no_reference_scores_nothing(bench):
    for name in ("a", "partial", "reference.txt"):
        Path(name).write_text("the tide")
    rules = 'facts = ["tide"]\nreference = "reference.txt"'
    partial = task("partial", rules=f"{rules}\nreference_complete = false")
    [method] = bench(task(rules=rules) + task("missing", rules=rules) + partial)["methods"]
    assert [result["f1"] for result in method["results"]] == [1, 0, None]
    assert (method["body"]["f1"], method["body"]["n"], method["request_errors"]) == (0.5, 2, 1)
    assert "No such file" in method["results"][1]["detail"][1]
    assert method["results"][0]["sha256"]["response"] == hashlib.sha256(b"the tide").hexdigest()


@pytest.mark.parametrize("template", ["{url}", "'{url}'", '"{url}"', "{url} | cat"])
def test_a_url_stays_text(bench, template):
    url = "https://example.com/a b?x=1&y='\"$(touch made)`touch made`;*{dir}"
    report = bench(task(url=url), method=f"m=printf %s {template}")
    assert Path("run/raw", first_result(report)["sha256"]["response"]).read_text() == url
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("tasks", "method", "message"),
    [
        (task("b", rules=""), LOCAL, "line 6: task.2: the task b has an unresolved rule"),
        (task("b", rules='facts = ["TODO"]'), LOCAL, "unresolved rule"),
        (task("b", rules='min_chars = 5\nunresolved = "which price?"'), LOCAL, "which price?"),
        (task("b", "structure", f'{DYNAMIC}\nentries = ["Pipe"]'), LOCAL, "remove `entries`"),
        (task("b", "structure", "dynamic = true"), LOCAL, "needs both"),
        (task("b", "structure", "dynamic = true\ndetail = '('"), LOCAL, "not a regular"),
        (task("b", "file", 'source = "gone.pdf"'), LOCAL, "gone.pdf is missing"),
        (task("b", "resource"), LOCAL, "facts is a rule of a body task"),
        (task("b", url="--output=x"), LOCAL, "starts with http"),
        (task("b", url="{site}/b"), LOCAL, "set `site`"),
        (task("a"), LOCAL, "used twice"),
        ("", "m=no-such-program {url}", "not installed"),
        ("", "m=cat", "has no {url}"),
        ("", "m=sh -c 'cat {url}'", "could run as code"),
    ],
)
def test_what_is_unresolved_is_refused_before_any_call(bench, tasks, method, message):
    assert message in bench(task() + tasks, method=method, status=1)
    assert not Path("calls.log").exists()
    assert not Path("run").exists()


def test_a_failure_early_in_a_pipeline_is_a_request_error(bench):
    assert first_result(bench(task(), method=f"{LOCAL} | cat"))["class"] == "request error"


@pytest.fixture
def two_tasks(bench):
    """A run in which `a` passed and `b` was not there. Now it is."""
    Path("a").write_text("tide")
    assert bench(task("a") + task("b"))["methods"][0]["passed"] == 1
    shutil.copy("a", "b")
    return task("a") + task("b")


@pytest.mark.parametrize(
    ("cause", "label"),
    [(("--cause", "infrastructure"), "clean"), ((), "cumulative and diagnostic")],
)
def test_a_repair_keeps_every_call_and_rescores_all(bench, two_tasks, cause, label):
    report = bench(two_tasks, "--repair", "run", "--task", "b", *cause)
    assert (report["methods"][0]["passed"], report["label"]) == (2, label)
    assert calls() == ["a", "b", "b"]
    assert len(Path("run/calls.jsonl").read_text().splitlines()) == 3


def test_a_changed_input_reruns_its_case_and_not_the_one_that_failed(bench, two_tasks):
    shutil.copy("a", "moved")
    changed = two_tasks.replace("example.com/a", "example.com/moved")
    assert "input" in bench(changed, "--repair", "run", "--cause", "provider", status=1)
    assert bench(changed, "--repair", "run", "--cause", "input")["methods"][0]["passed"] == 1
    assert calls() == ["a", "b", "moved"]


def test_a_cause_that_touches_nothing_is_refused(bench, two_tasks):
    assert "--task" in bench(two_tasks, "--repair", "run", "--cause", "source", status=1)


def test_results_of_two_executables_are_diagnostic_until_the_provider_is_rerun(bench, two_tasks):
    Path("fetch.sh").write_text(Path("fetch.sh").read_text() + "# version 2\n")
    mixed = bench(two_tasks, "--repair", "run", "--cause", "infrastructure", "--task", "b")
    assert mixed["label"] == "cumulative and diagnostic"
    assert list(mixed["methods"][0]["executables"].values()) == [1, 1]
    whole = bench(two_tasks, "--repair", "run", "--cause", "provider")
    assert (whole["label"], list(whole["methods"][0]["executables"].values())) == ("clean", [2])
