"""Input past a limit in the man pages is refused with a message that names the limit."""

import json

import pytest
from paths import FIXTURES
from tuning import LAYER, copy_toy

PROFILE = ("--device", FIXTURES / "profiles" / "gpu.json")


@pytest.mark.parametrize(
    ("name", "words", "mebibytes"),
    [
        ("a.layers", ["open", "a.layers"], 64),
        ("a.json", ["bench", LAYER, "--baseline", "a.json"], 256),
        ("a.json", ["cache", "stats", "a.json"], 1024),
        ("a.json", ["--cache", "c.json", "cache", "apply", "a.json"], 1024),
        ("a.json", ["trials", "replay", "a.json"], 1024),
        ("a.onnx", ["open", "a.onnx"], 4096),
        ("a.xml", ["open", "a.xml"], 2047),
        ("a.json", ["kernels", "."], 8),
        ("a.json", ["device", "a.json"], 1),
    ],
)
def test_a_file_that_is_too_large(ts, name, words, mebibytes):
    with (ts.folder / name).open("wb") as sparse:
        sparse.truncate((mebibytes << 20) + 1)
    assert f"larger than the limit of {mebibytes} MiB" in ts.error(*words)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested_model(field_numbers):
    """Each field holds only the next. ONNX's own writer would run out of stack."""
    heads, length = [], 0
    for number in reversed(field_numbers):
        heads.append(varint(number << 3 | 2) + varint(length))
        length += len(heads[-1])
    return b"\x08\x08" + b"".join(reversed(heads))


GRAPH, NODE_ATTRIBUTE_GRAPH, INPUT_TYPE, SEQUENCE_ELEMENT = [7], [1, 5, 6], [11, 2], [4, 1]


@pytest.mark.parametrize(
    ("field_numbers", "cause"),
    [
        (GRAPH + NODE_ATTRIBUTE_GRAPH * 30000, "nested deeper than 100 levels"),
        (GRAPH + INPUT_TYPE + SEQUENCE_ELEMENT * 30000, "nested deeper than 100 levels"),
        (GRAPH + NODE_ATTRIBUTE_GRAPH * 33 + [1], "nested deeper than 100 levels"),
        (GRAPH + NODE_ATTRIBUTE_GRAPH * 33, "names no opset"),
    ],
    ids=["graphs", "types", "past the limit", "at the limit"],
)
def test_a_deeply_nested_onnx_file(ts, field_numbers, cause):
    (ts.folder / "deep.onnx").write_bytes(nested_model(field_numbers))
    assert cause in ts.error("open", "deep.onnx")


@pytest.mark.parametrize(
    ("name", "words", "text", "cause"),
    [
        ("a.json", ["device"], "[" * 100000, "nested too deeply"),
        ("a.json", ["cache", "stats"], '{"24": {"1": ' + "[" * 100000, "nested too deeply"),
        ("a.xml", ["open"], "<net>" * 100000, "256"),
        ("a.script", ["-f"], "help '" + "x\n" * 2**19, "longer than 1 MiB"),
        ("a.layers", ["open"], "".join(f"l{i}: {LAYER}\n" for i in range(100001)), "100000 layers"),
    ],
    ids=["profile", "cache", "ir", "command", "layers"],
)
def test_text_that_is_too_deep_or_too_long(ts, name, words, text, cause):
    (ts.folder / name).write_text(text)
    assert cause in ts.run(*words, name, status=2).stderr


@pytest.mark.parametrize(
    ("command", "spec", "cause"),
    [
        ("key", "activation in=1x2147483648", "2147483647"),
        ("key", "activation in=2x1048576x1048576x1", "the limit is 1.1e+12"),
        ("key", "concat in=1x2 in9=1x2", "in9"),
        ("bench", "activation in=2x1073741824", "can index 2147483647"),
    ],
)
def test_a_layer_that_is_too_large(ts, command, spec, cause):
    done = ts.run(command, spec, status=None)
    assert done.returncode in (1, 2)
    assert cause in done.stdout + done.stderr


def tunables(count, values):
    return {f"t{i}": {"values": list(range(values))} for i in range(count)}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tunables": tunables(25, 1)}, "more than 24 tunables"),
        ({"tunables": tunables(1, 4097)}, "from 1 to 4096 values"),
        ({"tunables": tunables(5, 1024)}, "more than 2^49 configurations"),
        ({"values": {f"v{i}": 1 for i in range(126)}}, "more than 128 tunables and values"),
        ({"scratch": {f"s{i}": 4 for i in range(9)}}, "more than 8 scratch buffers"),
        ({"constraints": [{"require": 1, "reason": ""}] * 1025}, "more than 1024 constraints"),
        ({"stages": [{"entry": "e", "args": [], "global": [1]}] * 257}, "more than 256 stages"),
        ({"priority": "(" * 100000 + "1" + ")" * 100000}, "deeper than 64"),
    ],
)
def test_a_manifest_that_is_too_large(ts, changes, cause):
    path = copy_toy(ts) / "toy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    done = ts.run(*PROFILE, "--kernels", "kernels", "--force", "toy", "explain", LAYER, status=None)
    assert done.returncode in (1, 2)
    assert cause in done.stdout + done.stderr


def test_too_many_includes(ts):
    folder = copy_toy(ts)
    for i in range(65):
        (folder / f"{i}.cl").touch()
    (folder / "toy.cl").write_text("".join(f'#include "{i}.cl"\n' for i in range(65)))
    assert "more than 64 files" in ts.error("kernels", "kernels")
