"""Captures of tests/fixtures/capture/opencl_program.c."""

import json
import subprocess

from paths import FIXTURES, PROGRAM

SOURCES = FIXTURES / "capture"
BUILT = PROGRAM.parent / "tests"
OPTIONS = f"-I {SOURCES / 'include'} -DSTEPS=2000"
# The loader and the drivers leak, and the sanitizers' runtime may not come first in a script.
UNCHECKED = {"ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}


def program(source=SOURCES / "scale.cl", **settings):
    settings = {"options": OPTIONS} | settings
    return [BUILT / "opencl_program", source, *(f"{k}={v}" for k, v in settings.items())]


def watched(words, **variables):
    """The same program, with a layer below ours that prints what the driver gets."""
    layers = f"OPENCL_LAYERS={BUILT}/libwatching_layer.so:$OPENCL_LAYERS"
    settings = " ".join(f"{name}={value}" for name, value in variables.items())
    return ["sh", "-c", f'{settings} {layers} exec "$@"', "sh", *words]


def plain_output(ts, words):
    words, env = [str(word) for word in words], ts.env | UNCHECKED
    return subprocess.check_output(words, cwd=ts.folder, env=env, text=True)


def run(ts, command, words, *options, folder="c", status=0, env=None):
    """Returns the program's output, the other lines of standard error, and our JSON."""
    start = ["capture", "-o", folder] if command == "capture" else ["apply", folder]
    env = UNCHECKED | (env or {})
    done = ts.run("--json", *start, *options, "--", *words, status=status, env=env)
    *lines, result = done.stderr.splitlines()
    return done.stdout, lines, json.loads(result)


def set_winner(folder, **config):
    """Edits every record in the capture's winners."""

    def edit(item):
        if "config" in item:
            item["config"].update(config)
        return item

    path = folder / "winners.json"
    path.write_text(json.dumps(json.loads(path.read_text(), object_hook=edit)))
