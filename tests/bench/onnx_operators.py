#!/usr/bin/env python3
"""Runs ONNX's own tests of the supported operators through `run --expect`, and prints the counts.

It needs the onnx and numpy modules, and Debian's libonnx-testdata. Each output is also compared
here, element by element, with the tolerance of ONNX's test runner.
"""

import collections
import fnmatch
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from driver import command_line, new_parser
from onnx import numpy_helper

DATA = Path("/usr/share/libonnx-testdata/data")
SUITES = ["node", "pytorch-converted", "pytorch-operator"]
OPERATORS = """
    Abs Add AveragePool BatchNormalization Celu Clip Concat Conv ConvTranspose DepthToSpace Div
    Dropout Elu Flatten Gather Gemm GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish Identity
    LRN LeakyRelu LogSoftmax MatMul Max MaxPool Mean Min Mul Neg PRelu Pad Reciprocal ReduceMax
    ReduceMean ReduceSum Relu Reshape Selu Sigmoid Slice Softmax Softplus Softsign Split Squeeze Sub
    Sum Tanh ThresholdedRelu Tile Transpose Unsqueeze Upsample
""".split()
# ONNX's runner allows 1e-3 of the value and 1e-7 besides. The second is widened by a rounding of
# the output's largest value, since sums in another order differ by that much.
RELATIVE, ABSOLUTE, ROUNDING = 1e-3, 1e-7, 2e-7


def parse_arguments():
    parser = new_parser(__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="of the tests' names")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


class Case:
    def __init__(self, folder):
        self.folder = folder
        self.name = folder.name
        self.graph = onnx.load(str(folder / "model.onnx")).graph
        self.operators = sorted({node.op_type for node in self.graph.node} - {"Constant"})

    def files(self, role):
        found = (self.folder / "test_data_set_0").glob(f"{role}_*.pb")
        return sorted(found, key=lambda path: int(path.stem.split("_")[1]))

    def arrays(self, role):
        return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in self.files(role)]

    def exclusion(self):
        """Why the test is outside the claim, or None."""
        if not all(port.type.HasField("tensor_type") for port in self.graph.input):
            return "an input is a sequence or an optional, not a tensor"
        inputs, outputs = self.arrays("input"), self.arrays("output")
        if outputs[0].dtype != np.float32 or inputs[0].dtype != np.float32:
            return "the data is not float32"
        if "training" in self.name:
            return "training mode, not inference"
        windowed = {"AveragePool", "Conv", "ConvTranspose", "MaxPool"} & set(self.operators)
        if windowed and inputs[0].ndim > 4:
            return "three spatial axes, so five dimensions"
        if "with_argmax" in self.name:
            return "the second output is the int64 position of each maximum"
        return None


def check(case, arguments):
    """What is wrong, or None."""
    wanted = case.arrays("output")
    with tempfile.TemporaryDirectory() as folder:
        written = [Path(folder, f"{i}.npy") for i in range(len(wanted))]
        command = command_line(
            arguments, "--open", case.folder / "model.onnx", "run", "--repeat", "2"
        )
        command += [word for path in case.files("input") for word in ("--input", path)]
        command += [word for path in case.files("output") for word in ("--expect", path)]
        command += [word for path in written for word in ("--output", path)]
        environment = dict(os.environ, XDG_DATA_HOME=folder)
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode != 0:
            return (done.stdout[-300:] + done.stderr[-1000:]).strip()
        for path, want in zip(written, wanted, strict=True):
            got, want = np.load(path), want.astype(np.float64)
            slack = ABSOLUTE + ROUNDING * np.abs(want).max(initial=0)
            if got.shape != want.shape or not np.allclose(got, want, RELATIVE, slack):
                return "--expect passed, but an element is outside ONNX's tolerance"
    return None


def find_cases(patterns):
    folders = sorted(folder for suite in SUITES for folder in (DATA / suite).iterdir())
    cases = [Case(f) for f in folders if any(fnmatch.fnmatch(f.name, p) for p in patterns)]
    return [case for case in cases if case.operators and set(case.operators) <= set(OPERATORS)]


def print_tables(cases, problems):
    print("| Suite | Tests | Passed | Failed | Excluded |\n|---|--:|--:|--:|--:|")
    for suite in SUITES:
        own = [case for case in cases if case.folder.parent.name == suite]
        ran = [problems[case] for case in own if case in problems]
        passed = ran.count(None)
        print(
            f"| `{suite}` | {len(own)} | {passed} | {len(ran) - passed} | {len(own) - len(ran)} |"
        )
    passes = collections.Counter(
        name for case, problem in problems.items() if not problem for name in case.operators
    )
    print("\n" + ", ".join(f"{name} {count}" for name, count in sorted(passes.items())) + ".")
    excluded = collections.defaultdict(list)
    for case in cases:
        if case not in problems:
            excluded[case.exclusion()].append(case.name.removeprefix("test_"))
    print("\n| Reason | Count | Tests |\n|---|--:|---|")
    for reason, names in excluded.items():
        print(f"| {reason.capitalize()} | {len(names)} | {', '.join(names)} |")


def main():
    arguments = parse_arguments()
    cases = find_cases(arguments.patterns)
    claimed = [case for case in cases if not case.exclusion()]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        problems = dict(pool.map(lambda case: (case, check(case, arguments)), claimed))
    print_tables(cases, problems)
    failures = [f"{case.name}: {problem}" for case, problem in problems.items() if problem]
    sys.exit("\n".join(failures) or (None if claimed else "no test matches"))


if __name__ == "__main__":
    main()
