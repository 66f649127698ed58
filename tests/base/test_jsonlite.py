import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tools import ROOT
from tokeneconomizer.base import jsonlite

NEWLINE = os.linesep.encode()

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=20,
)


@given(values)
def test_agrees_with_the_standard_library(value):
    assert json.loads(jsonlite.dumps(value)) == value
    assert jsonlite.loads(json.dumps(value, indent=1, ensure_ascii=False)) == value


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', '"\\x"', "{} x", "[" * 5000])
def test_bad_json_is_a_value_error_where_json_was_never_imported(text):
    code = (
        "import sys; from tokeneconomizer.base.jsonlite import loads\n"
        "try: loads(sys.argv[1])\n"
        "except ValueError: print('refused')"
    )
    done = subprocess.run([sys.executable, "-S", "-c", code, text], cwd=ROOT, capture_output=True)
    assert done.stdout == b"refused" + NEWLINE


def test_it_works_where_the_accelerator_wants_an_unknown_option():
    code = (
        "import json, _json; _json.make_scanner = lambda options: options.of_a_later_python\n"
        "from tokeneconomizer.base.jsonlite import loads; print(loads('{\"a\": [1]}'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)
    assert printed == b"{'a': [1]}" + NEWLINE
