import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokeneconomizer.output import select
from tokeneconomizer.output.shell.command import family, parse


@pytest.mark.parametrize(
    "line",
    [
        "pytest -q",
        "cd 'my app' && CI=1 A='b c' pytest -q 2>&1 | tail -n 40",
        "uv run --with pytest-cov --python 3.12 python -X dev -m pytest -q",
        "uv --directory app run pytest -q",
        "uvx pytest@8 -q",
        "poetry run pytest -q || true",
        "timeout -k 5 60 env -u X .venv/bin/python3.12 -m pytest -q; echo done",
        "(cd app; source .venv/bin/activate; time pytest -q) 2>&1 | tee log | head",
        "bash -lc 'cd app && pytest -q'",
        "# run them; all\ncoverage run -m pytest \\\n -q </dev/null",
        "export A=$(cat x | tr a b)\nconda run -n dev py.test -q",
    ],
)
def test_the_command_is_found_through_what_surrounds_it(line):
    assert parse(line).main.text == "pytest -q"


@pytest.mark.parametrize(
    "line",
    ["pytest && ruff check", "pytest | grep x", "make\npytest", "for f in a; do pytest; done"],
)
def test_several_real_commands_have_no_main_one(line):
    assert parse(line).main is None


def test_wrappers_and_assignments_are_named():
    simple = parse("CI=1 sudo -u me npx -y eslint@9 src").main
    assert (simple.assignments, simple.wrappers) == (["CI=1"], ["sudo", "npx"])
    assert (simple.program, simple.args) == ("eslint", ["src"])


def test_quoted_operators_and_here_documents_are_text():
    assert parse("""git commit -m "a && b; \\"c\\"" """).main.args[-1] == 'a && b; "c"'
    line = parse("python - <<'END'\npytest | cat\nEND\ngit status")
    assert [simple.name for simple in line.commands] == ["python", "git status"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("git -C /secret -c a=b status --short", "git status"),
        ("git my-secret-alias", "git"),
        ("npm run deploy-acme", "npm run"),
        ("./deploy-acme.sh", "other"),
        ("python -m acme_secret", "other"),
        ("TOKEN=abc", "other"),
        ("git add . && git push", "compound"),
        ("cd x", "cd"),
        ("", "other"),
    ],
)
def test_a_family_holds_no_private_word(line, name):
    assert family(line) == name


@pytest.mark.parametrize(
    "line",
    [
        "cat a.log",
        "sed -n 1,99p a.py",
        "git show HEAD~2:a.py",
        "git status --porcelain=v2",
        "git status -sb",
        "pytest > log; tail log",
        "docker exec web sh -c 'cat /a.log'",
        "find . -name '*.log' | xargs cat",
        "find . -exec cat {} +",
        "curl -s x | jq .",
        "ls; pytest",
    ],
)
def test_reads_are_verbatim(line):
    assert select.is_verbatim(parse(line))


@given(
    st.lists(st.sampled_from([*" \n'\"\\`$()<>|&;#=-2", "<<", "uv run ", "python ", "sh -c ", "a"]))
)
def test_no_line_raises(parts):
    line = "".join(parts)
    assert all(simple.words for simple in parse(line).commands)
    assert family(line)


def test_each_pipeline_has_its_operator_and_its_place():
    text = "cd a &&\n  make 2>&1 | tail || { echo 'no;'; } && (b; c) & sh -c 'd || e'\nf"
    pipelines = parse(text).pipelines
    assert [(p.operator, text[p[0].span[0] : p[-1].span[1]]) for p in pipelines] == [
        ("", "cd a"),
        ("&&", "make 2>&1 | tail"),
        ("||", "{ echo 'no;'"),
        ("&&", "b"),
        (";", "c"),
        ("&", "sh -c 'd || e'"),
        ("||", "sh -c 'd || e'"),
        ("\n", "f"),
    ]


def test_redirections_and_here_documents_are_kept_apart_from_the_words():
    line = parse("cat >a.py <<'END' && (pytest 2>>'my log') >all\nx && y\nEND\nls")
    assert [simple.words for simple in line.commands] == [["cat"], ["pytest"], ["ls"]]
    assert [(each.operator, each.target, each.document) for each in line.redirections] == [
        (">", "a.py", None),
        ("<<", "END", "x && y\n"),
        ("2>>", "my log", None),
        (">", "all", None),
    ]
    assert [len(simple.redirections) for simple in line.commands] == [2, 1, 0]


def test_a_script_is_not_the_builtin_of_its_name():
    assert parse("./export --all").main.program == "export-script"
    assert parse("export A=1; /usr/bin/test -f a").main is None


def test_the_redirections_of_a_shell_hold_for_its_script():
    line = parse("bash -c 'a | b; c 2> err' > out; d >&2")
    assert [simple.writes_to_file for simple in line.commands] == [False, True, True, False]
    assert [each.target for each in line.redirections] == ["out", "err", "2"]
