"""Results don't depend on the locale."""

import subprocess
from pathlib import Path

import pytest
from paths import FIXTURES

# I is not the capital of i, and the decimal point is a comma.
AWKWARD = 'LC_CTYPE\ncopy "tr_TR"\nEND LC_CTYPE\nLC_NUMERIC\ncopy "de_DE"\nEND LC_NUMERIC\n'
SCRIPT = """LAYER ADD a ACTIVATION IN=1x8 ACT=LINEAR:0.5:1.5 TYPE=I8
LAYER ADD 'İlk é' a
IMPLS
explain 'İlk é'
layers --json
export a -o a.cl
"""


@pytest.fixture(params=["UTF-8", "ISO-8859-9"])
def locales(request, tmp_path):
    """The variables for an awkward locale, and for the plain ones that it must match."""
    if not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the locales package is not installed")
    folder = tmp_path / "awkward"
    # Its status is 1, for the categories left out.
    command = ["localedef", "-c", "-f", request.param, folder]
    subprocess.run(command, input=AWKWARD, text=True, capture_output=True, check=False)
    awkward = {"LOCPATH": str(tmp_path), "LC_ALL": folder.name}
    point = subprocess.check_output(["locale", "decimal_point"], env=awkward, text=True)
    assert point == ",\n"
    return awkward, {"LC_ALL": "C"}, {"LC_ALL": "C.UTF-8"}


def test_output_and_programs_are_the_same(ts, locales):
    results = []
    for env in locales:
        text = ts.text("--device", FIXTURES / "profiles" / "gpu.json", stdin=SCRIPT, env=env)
        results.append((text, (ts.folder / "a.cl").read_text()))
    assert results[0] == results[1] == results[2]
    assert "act=linear:0.5:1.5 type=i8" in results[0][0]
    assert "İlk é: " in results[0][0] and "★" in results[0][0]
    assert "#define INPUT_F 8\n" in results[0][1]
