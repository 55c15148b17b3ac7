"""A page of the manual, whose examples a test follows as a reader would."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass

from paths import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str
    excused: bool

    @property
    def runs(self):
        return self.language in ("sh", "tunescope") and not self.excused

    @property
    def status(self):
        stated = re.search(r"# exit status (\d+)", self.text)
        return int(stated[1]) if stated else 0


def blocks_of(page):
    found = FENCE.findall(page.read_text())
    return [Block(language, text, bool(excuse)) for excuse, language, text in found]


class Reader:
    """Starts with the files in fixtures/guides/PAGE, after running its prepare.sh if it has one."""

    def __init__(self, ts, page):
        self.folder = ts.folder
        path = [FIXTURES / "guides" / "bin", os.environ["PATH"]]
        self.env = ts.env | {
            "PATH": os.pathsep.join(map(str, path)),
            "TUNESCOPE": ts.program,
            "FIXTURES": str(FIXTURES),
            "HOME": str(ts.folder),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache")),
        }
        self.prelude = ""
        files = FIXTURES / "guides" / page.stem
        if files.is_dir():
            shutil.copytree(files, self.folder, dirs_exist_ok=True)
        if (files / "prepare.sh").exists():
            self.type("./prepare.sh")

    def type(self, commands, status=0, stdin=""):
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", self.prelude + commands],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        assert done.returncode == status, commands + stdin + done.stdout + done.stderr
        return done.stdout

    def follow(self, block):
        if block.language == "tunescope":
            return self.type("tunescope", block.status, stdin=block.text)
        return self.type(block.text, block.status)
