"""What `meson install` lays down works from any folder, without the checkout."""

import subprocess

import pytest
from paths import PROGRAM, ROOT


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not (PROGRAM.parent / "build.ninja").exists():
        pytest.skip("the program is not in a build folder")
    folder = tmp_path_factory.mktemp("installed") / "à moi"
    install = ["meson", "install", "-C", PROGRAM.parent, "--no-rebuild", "--destdir", folder]
    subprocess.run(install, check=True, capture_output=True)
    (program,) = folder.glob("**/bin/tunescope")
    return program.parents[1]


def test_it_has_the_manual_and_the_completions(prefix):
    expected = [f"share/man/man{page.suffix[1]}/{page.name}" for page in ROOT.glob("man/*.[135]")]
    expected += [f"share/doc/tunescope/docs/{page.name}" for page in ROOT.glob("docs/*")]
    expected += [
        "share/bash-completion/completions/tunescope",
        "share/zsh/site-functions/_tunescope",
    ]
    expected += ["bin/tunescope-slurm", "share/doc/tunescope/LICENSE"]
    assert len(expected) > 25
    assert [path for path in expected if not (prefix / path).exists()] == []


def test_the_program_carries_its_kernels_and_its_example(ts, prefix):
    ts.program = str(prefix / "bin" / "tunescope")
    (layer,) = ts.json("--open", "example:resnet50", "tune", "fc1000", "--trials", 1)["layers"]
    assert layer["trials"]["ok"] == 1
    assert ts.json("--open", "example:resnet50", "explain", "fc1000")["chosen"]["source"] == "cache"


def test_the_package_has_the_version_of_the_program(ts):
    version = ts.text("--version").split()[1]
    assert (ROOT / "debian" / "changelog").read_text().startswith(f"tunescope ({version}) ")
