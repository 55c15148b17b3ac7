"""The built program, as a test drives it."""

import json
import os
import subprocess

from paths import PROGRAM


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
