"""Fixtures for the tests that drive the built program."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from paths import FIXTURES, PROGRAM, SHARED


class Tunescope:
    """Runs the program in a folder of its own, with an empty data folder."""

    def __init__(self, folder):
        self.program = str(PROGRAM)
        self.folder = folder
        self.env = dict(os.environ, XDG_DATA_HOME=str(folder / "data"), LC_ALL="C.UTF-8")

    def run(self, *words, status=0, stdin="", env=None):
        """Checks the exit status, unless `status` is None."""
        done = subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def start(self, *words, env=None, **options):
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env | (env or {}),
            encoding="utf-8",
            **pipes | options,
        )

    def text(self, *words, **options):
        return self.run(*words, **options).stdout

    def objects(self, *words, **options):
        """The JSON object of each command."""
        return [json.loads(line) for line in self.text("--json", *words, **options).splitlines()]

    def json(self, *words, **options):
        """The last command's JSON object."""
        return self.objects(*words, **options)[-1]

    def error(self, *words, **options):
        """The message of a command that must end with status 2."""
        return self.json(*words, status=2, **options)["error"]["message"]


@pytest.fixture
def ts(tmp_path):
    return Tunescope(tmp_path)


@pytest.fixture
def fixtures():
    return FIXTURES


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared data folder is not beside the checkout")
    return SHARED


@pytest.fixture
def intel_runtime():
    """The variables that make Intel's CPU runtime the only driver."""
    vendors = os.environ.get("TUNESCOPE_INTEL_ICD")
    if not vendors:
        pytest.skip("TUNESCOPE_INTEL_ICD doesn't name Intel's CPU runtime")
    # A sanitized program loads the system's libstdc++, which is too old for the runtime.
    library = Path(vendors).parents[2] / "lib" / "libstdc++.so.6"
    return {
        "OCL_ICD_VENDORS": vendors,
        "LD_PRELOAD": str(library) if library.exists() else "",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
