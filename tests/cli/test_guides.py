"""The shell examples in the guides run as they stand."""

import os
import re
import subprocess

import pytest
from paths import PROGRAM, ROOT


@pytest.mark.parametrize("page", ["selection.md", "scripting.md"])
def test_the_examples_run(ts, page):
    examples = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    env = ts.env | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    for example in examples:
        command = ["bash", "-e", "-o", "pipefail", "-c", example]
        done = subprocess.run(command, cwd=ts.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0 and done.stdout, example + done.stderr


def test_every_link_leads_to_a_file():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
