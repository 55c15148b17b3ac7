"""Runs models through fixtures/host_runner.c: the importers and fusion, but no device."""

import subprocess

import numpy as np
from paths import PROGRAM


class Refused(Exception):
    pass


class HostRunner:
    def __init__(self, folder):
        self.folder = folder
        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        program = PROGRAM.parent / "tests" / "host_runner"
        self.process = subprocess.Popen([program], cwd=folder, text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate()
        assert self.process.returncode == 0

    def run_files(self, model, files, outputs=1, options=()):
        print(*options, model, *files, sep="\t", file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, f"the runner died on {model}"
        if answer.strip():
            raise Refused(answer.strip())
        return [np.load(self.folder / f"{i}.npy") for i in range(outputs)]

    def run(self, model, arrays, outputs=1, options=()):
        files = [self.folder / f"input{i}.npy" for i in range(len(arrays))]
        for file, array in zip(files, arrays, strict=True):
            np.save(file, array)
        return self.run_files(model, files, outputs, options)
