"""A merge with a base takes what a side did to Intel's file on purpose, and nothing else."""

import pytest
from caches import GEMM, OSV16, lookups, write
from intel_lookups import Conv

LAYER, OTHER = Conv(9, 32, 32), Conv(7, 16, 32, k=1)
OURS, INTEL, RETUNED = ["conv_ref", 0], [GEMM, 1], [OSV16, 2]
REST = {str(number): INTEL for number in range(1, 5)}


def openvino(key=None, hashed=None, rest=REST):
    keys = {LAYER.key(): key} if key else {}
    hashes = rest | ({LAYER.hash(): hashed} if hashed else {})
    return {"version_2": {"24": {"CONVOLUTION": keys}}, "version_1": {"24": hashes}}


def own(*layers):
    return {"version_2": {"24": {"CONVOLUTION": {layer.key(): OURS for layer in layers}}}}


def merge(ts, base, first, second):
    files = [write(ts.folder / f"{i}.json", each) for i, each in enumerate((base, first, second))]
    return ("cache", "merge", "--base", *files, "-o", files[1], "--partial"), files[1]


MORE, FLAT = REST | {"9": RETUNED}, {"24": REST}
REFUSED = [
    (own(OTHER), openvino(), own(OTHER, LAYER), "don't have tunescope's conv_ref"),
    (openvino(), openvino(rest=MORE), own(LAYER), "don't have tunescope's conv_ref"),
    (openvino(), openvino(hashed=RETUNED), openvino(OURS), "would find conv_ref 0"),
    (openvino(hashed=INTEL), openvino(hashed=RETUNED), openvino(INTEL, INTEL), f"find {GEMM} 1"),
    (openvino(INTEL, RETUNED), openvino(INTEL), openvino(hashed=RETUNED), "would find nothing"),
    (FLAT, {"24": MORE}, FLAT | {"48": REST}, "48 compute units would find nothing for 9"),
]
TAKEN = [
    (openvino(), openvino(rest=MORE), openvino(OURS)),
    (openvino(hashed=INTEL), openvino(hashed=INTEL, rest=MORE), openvino(OURS, INTEL)),
    (openvino(INTEL, RETUNED), openvino(INTEL, RETUNED, MORE), openvino(hashed=RETUNED)),
    (FLAT, {"24": REST | {"1": RETUNED}}, FLAT | {"48": {"2": RETUNED, "1": INTEL}}),
    (own(), own(OTHER), own(LAYER)),
]


@pytest.mark.parametrize("base, first, second, cause", REFUSED)
def test_what_neither_side_chose_is_refused(ts, base, first, second, cause):
    for sides in (first, second), (second, first):
        words, output = merge(ts, base, *sides)
        before = output.read_bytes()
        if sides[0] is second and "don't have" in cause:
            continue  # the output is tunescope's own cache, which may take Intel's entries
        assert cause in ts.error(*words)
        assert output.read_bytes() == before
    ts.run(*words, "--allow-side-effects")


@pytest.mark.parametrize("base, first, second", TAKEN)
def test_what_one_side_chose_is_taken(ts, base, first, second):
    for sides in (first, second), (second, first):
        words, output = merge(ts, base, *sides)
        old, a, b = (lookups(ts.folder / f"{i}.json") for i in range(3))
        wanted = {key: (b if a.get(key) == old.get(key) else a).get(key) for key in a | b}
        ts.run(*words)
        assert lookups(output) == {key: value for key, value in wanted.items() if value}
