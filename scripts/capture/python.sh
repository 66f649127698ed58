# Needs pytest, pytest-xdist, pytest-cov, ruff, mypy, uv and make.
mkdir -p tides/{tides,tests,bad,old} && cd tides
printf '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n' >pyproject.toml
touch tides/__init__.py
cat >tides/model.py <<'E'
def height(hour):
    """Metres above the chart datum.

    >>> height(3)
    4.5
    """
    if hour < 0:
        raise ValueError(f"hour {hour} is before midnight")
    return hour * 1.25
E
cat >tests/test_model.py <<'E'
import pytest
from tides.model import height

@pytest.mark.parametrize("hour", range(60))
def test_rises(hour):
    assert height(hour + 1) > height(hour)

@pytest.mark.parametrize("port", ["Le Havre", "error bay", "FAILED point"])
def test_ports(port):
    print("checking", port)
E
cat >bad/test_bad.py <<'E'
import json, logging, os, pytest
from tides.model import height

@pytest.fixture
def gauge():
    raise ConnectionError("gauge 7 is offline")

def test_gauge(gauge): ...

@pytest.mark.parametrize("port", ["St Malo - east"])
def test_spring_tide(port):
    print("= 9 passed in 0.01s =")
    logging.warning("datum shifted by 0.3")
    assert [height(4), 2] == [5.5, 2]

def test_negative():
    try:
        height(-2)
    except ValueError as error:
        raise RuntimeError("no forecast") from error

def test_table():
    json.loads("{broken")

@pytest.mark.skip(reason="needs the almanac")
def test_almanac(): ...
E
printf 'import os\ndef test_fine(): ...\ndef test_crash(): os.abort()\n' >bad/crash.py
printf 'import pytest\n@pytest.mark.parametrize("n", range(900))\ndef test_n(n):\n    assert n < 899\n' >bad/long.py
printf 'import pytest\n@pytest.mark.parametrize("n", range(60))\ndef test_n(n):\n    depth = n + 100\n    level = depth * 2\n    assert level == 0, f"buoy {n} adrift"\n' >bad/many.py
names=(test_gauge test_spring_tide test_negative test_table '3 failed' '1 error')
why=('gauge 7 is offline' 'hour -2 is before midnight' 'no forecast' JSONDecodeError 'datum shifted' '5.5')
record pytest-pass 'pytest -v' '63 passed'
record pytest-pass-colour 'pytest -v --color=yes' '63 passed'
record pytest-pass-crlf 'pytest -v' '63 passed'
sed -i 's/$/\r/' "$CASES/pytest-pass-crlf.out"
record pytest-pass-xdist 'python3 -m pytest -n 2 -v' '63 passed'
record pytest-pass-rA 'pytest -rA' '63 passed' 'checking Le Havre'
record pytest-pass-s 'timeout 60 pytest -sv' '63 passed' 'checking Le Havre'
record pytest-pass-tail 'pytest -v 2>&1 | tail -n 20' '63 passed'
record pytest-durations 'pytest -v --durations=3 --durations-min=0' 'slowest 3' '63 passed'
record pytest-cov-under 'pytest --cov=tides --cov-fail-under=99' 'Required test coverage' 'tides/model.py' '63 passed'
record pytest-fail 'pytest -v tests bad' "${names[@]}" "${why[@]}" test_bad.py:14 model.py:8 test_bad.py:6
for style in short native line no; do
    facts=("${why[@]:0:1}" JSONDecodeError 'no forecast'); [ $style = no ] && facts=()
    record pytest-fail-tb-$style "pytest -v --tb=$style tests bad" "${names[@]}" "${facts[@]}"
done
record pytest-fail-xdist 'pytest -n 2 -v tests bad' "${names[@]}" "${why[@]}"
record pytest-fail-quiet-rN 'pytest -q -rN tests bad; echo "exit $?"' "${names[@]}" "${why[@]}" 'exit 1'
record pytest-fail-x 'pytest -xvl tests bad' test_gauge 'gauge 7 is offline' 'stopping after'
record pytest-doctest 'pytest -v --doctest-modules tides tests' 4.5 3.75 tides.model.height model.py:4
record pytest-long-fail 'pytest -v bad/long.py' 'test_n[899]' 'assert 899 < 899' long.py:4 '899 passed'
record pytest-many-fail 'pytest bad/many.py' '60 failed' 'buoy 0 adrift' 'buoy 31 adrift' 'buoy 59 adrift' many.py:6
verbatim pytest-crash 'pytest -v bad/crash.py 2>&1 | head -12' 'Fatal Python error'
verbatim pytest-head 'pytest -v tests bad | head -20'
verbatim pytest-collect 'pytest --collect-only -q' 'test_rises[59]'
verbatim pytest-grep 'pytest -v | grep PASSED' 'test_rises[59]'
printf 'test:\n\tpytest -v\n\tpytest -q bad\n' >Makefile
record make-two-pytest-runs 'make test' '63 passed' "${names[@]}" 'Error 1'

{
    printf 'import unittest\nclass Moon(unittest.TestCase):\n'
    for n in $(seq 30); do printf '    def test_phase_%s(self): ...\n' "$n"; done
    printf '    def test_doc(self):\n        """The moon is round."""\n'
} >old/test_moon.py
record unittest-pass 'python -m unittest discover -v -s old' 'Ran 31 tests' OK
cat >>old/test_moon.py <<'E'
    def test_sub(self):
        for day in (1, 2):
            with self.subTest(day=day):
                self.assertEqual(day, 1)
    @unittest.skip("cloudy")
    def test_sky(self): ...
E
record unittest-subtests 'python -m unittest discover -v -s old || true' test_sub day=2 '2 != 1' FAILED 'line 38'

for name in north south east west; do
    cat >tides/$name.py <<E
import os, sys
def ${name}_level(port, cache={}):
    unused_$name = 1
    return lookup_$name(port)
def depth(metres: int) -> str:
    return metres
def label(name: str | None) -> int:
    reveal_type(name)
    return name.upper(1)
E
done
lint=(F401 F821 F841 north.py:1 west.py:4 south.py:3 lookup_east unused_west '`sys`')
record ruff-full 'ruff check --select E,F,B tides' "${lint[@]}" B006
record ruff-concise 'ruff check --select E,F --output-format concise tides' "${lint[@]}"
printf 'def broken(:\n    pass\n' >bad/syntax.py
record ruff-syntax 'ruff check --select E,F bad/syntax.py tides/east.py' syntax.py:1 'Expected' lookup_east
record ruff-json 'ruff check --select F --output-format json tides' F401 lookup_east
typed=(north.py:6 west.py:9 return-value union-attr lookup_south 'Revealed type' Found)
record mypy-strict 'mypy --strict tides' "${typed[@]}"
record mypy-pretty 'mypy --strict --pretty tides' north.py:6 west.py:9 return-value Found

python -m venv ../env
record pip-install '../env/bin/pip install --no-cache-dir httpx jinja2' 'Successfully installed' httpx- jinja2-
record pip-satisfied '../env/bin/python -m pip install httpx jinja2' 'already satisfied: httpx' 'already satisfied: jinja2'
record pip-conflict '../env/bin/pip install --no-cache-dir httpx==0.27.0 httpcore==0.17.0' ResolutionImpossible 'httpx 0.27.0 depends on'
uv venv -q ../uvenv
record uv-pip-install 'uv pip install --no-cache -p ../uvenv httpx rich pydantic' httpx== rich== Installed
