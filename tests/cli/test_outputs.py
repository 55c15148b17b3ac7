"""No output replaces a file that is open or is an input, and `-` is the standard output."""

import json
import os
import shutil

import numpy as np
import onnx
import pytest
from caches import write
from networks import Ir, Onnx
from paths import FIXTURES
from tuning import LAYER, TOY

TRIAL = {"journal": 1, "device": "d", "driver": "", "layer": LAYER, "kernel": "toy"}
TRIAL |= {"fingerprint": "", "index": 0, "config": {}, "status": "ok", "time_us": 7}
OPEN = ("--device", "p.json", "--cache", "c.json", "--kernels", "mine")
WRITERS = [
    "device save {}",
    "history save {}",
    "layer save {}",
    f"export '{LAYER}' {{}}",
    f"export '{LAYER}' -o {{}}",
    "trials export -o {}",
    "cache merge other.json -o {}",
    "cache repair other.json -o {}",
    "cache convert --to flat -o {}",
    "cache save -o {}",
    "merge save -o {}",
    "run --output {}",
    "run --output y={}",
    "tune all --journal {}",
    "cache verify --journal {}",
]
IN_PLACE = {
    "c.json": ("cache convert", "cache save"),
    "c.json.journal": ("tune", "cache verify"),
    "net.layers": ("layer save",),
    "side.json": ("merge save",),
}


@pytest.fixture(autouse=True)
def files(ts):
    folder = ts.folder
    shutil.copytree(TOY, folder / "mine")
    source = folder / "mine" / "toy.cl"
    source.write_text('#include "part.h"\n' + source.read_text())
    (folder / "mine" / "part.h").write_text("// a header\n")
    shutil.copy(FIXTURES / "profiles" / "gpu.json", folder / "p.json")
    for number, name in enumerate(["c", "other", "side", "twin", "base"]):
        write(folder / f"{name}.json", {"24": {str(number): ["k", number]}})
    (folder / "c.json.journal").write_text(json.dumps(TRIAL) + "\n")
    (folder / "net.layers").write_text(f"# mine\nhead: {LAYER}\n")
    net = Onnx()
    x = net.input(1, 2, 4, 4)
    y = net.conv(x, 2)
    np.save(folder / "x.npy", x.array)
    np.save(folder / "want.npy", y.array.astype(np.float32))
    external = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 0}
    onnx.save(net.model(y), str(folder / "model.onnx"), **external)
    ir = Ir()
    parameter = ir.layer("Parameter", [], (1, 4), element_type="f32")
    ir.layer(
        "Result", [ir.layer("Add", [parameter, ir.constant(np.ones((1, 4), "f4"))], (1, 4))], None
    )
    ir.save(folder)


def contents(ts):
    paths = [path for path in ts.folder.rglob("*") if path.is_file() and "data" not in path.parts]
    return {path: path.read_bytes() for path in paths}


def spellings(ts, name):
    stem = name.replace("/", "-")
    (ts.folder / f"soft-{stem}").symlink_to(name)
    os.link(ts.folder / name, ts.folder / f"hard-{stem}")
    return [name, f"mine/../{name}", ts.folder / name, f"soft-{stem}", f"hard-{stem}"]


@pytest.mark.parametrize(
    ("opened", "names"),
    [
        ("net.layers", ["c.json", "c.json.journal", "p.json", "net.layers", "script"]),
        ("net.layers", ["mine/toy.cl", "mine/toy.json", "mine/part.h", "side.json", "base.json"]),
        ("model.onnx", ["model.onnx", "weights.data"]),
        ("model.xml", ["model.xml", "model.bin"]),
    ],
)
def test_no_command_writes_over_an_open_file(ts, opened, names):
    (ts.folder / "script").touch()
    lines = [
        writer.format(path)
        for name in names
        for path in spellings(ts, name)
        for writer in WRITERS
        if not writer.startswith(IN_PLACE.get(name, ()))
    ]
    script = ["merge open side.json twin.json --base base.json", *lines]
    (ts.folder / "script").write_text("\n".join(script))
    before = contents(ts)
    answers = ts.objects(*OPEN, "--open", opened, "--keep-going", "-f", "script", status=2)[1:]
    for line, answer in zip(lines, answers, strict=True):
        assert "would replace" in answer.get("error", {}).get("message", ""), line
    assert contents(ts) == before


@pytest.mark.parametrize(
    "line",
    [
        "run --input x.npy --output ./x.npy",
        "run --input x=x.npy --output y=x.npy",
        "run --expect want.npy --output want.npy",
        "run --output a=new.npy --output b=./new.npy",
        "cache merge side.json twin.json --base base.json -o base.json",
        "trials export --journal net.layers -o net.layers",
        "history save c.json",
        "cache open new.json; history save ./new.json",
        "cache open new.json; history save new.json.journal",
        "history save data/tunescope/paper-gpu.json",
        "cache open other.json; history save data/tunescope/paper-gpu.json.journal",
    ],
)
def test_nor_over_an_input_or_a_cache_to_come(ts, line):
    (ts.folder / "data" / "tunescope").mkdir(parents=True)
    profile = json.loads((ts.folder / "p.json").read_text()) | {"name": "Paper GPU"}
    (ts.folder / "p.json").write_text(json.dumps(profile))
    before = contents(ts)
    message = ts.error("--device", "p.json", "--open", "model.onnx", "-c", line)
    assert "would replace" in message or "two outputs" in message
    assert contents(ts) == before


def test_nor_over_the_cache_that_takes_the_winners_while_another_is_read(ts):
    before = contents(ts)
    script = "cache open other.json; cache save -o c.json"
    assert "would replace" in ts.error("--device", "p.json", "--cache", "c.json", "-c", script)
    assert contents(ts) == before


def test_nor_over_a_script_on_the_standard_input(ts):
    (ts.folder / "script").write_text("history save script\n")
    with (ts.folder / "script").open() as script, ts.start(stdin=script) as program:
        assert "would replace the running script" in program.communicate()[1]
    assert (ts.folder / "script").read_text() == "history save script\n"


def test_a_file_may_be_brought_up_to_date_and_an_old_output_replaced(ts):
    script = """layer add tail fc in=1x8 out=2; layer save ./net.layers
        cache merge c.json other.json -o c.json; cache repair c.json -o c.json
        cache convert --to flat -o c.json; cache save -o ./c.json
        merge open side.json twin.json; merge save -o twin.json
        cache stats base.json; cache merge other.json -o base.json
        history save out; history save out; device save out"""
    ts.run(*OPEN, "--open", "net.layers", "-c", script)
    assert (ts.folder / "net.layers").read_text().startswith(f"# mine\nhead: {LAYER}\ntail: ")
    keys = [
        list(json.loads((ts.folder / f"{n}.json").read_text())["24"]) for n in ("c", "twin", "base")
    ]
    assert keys == [["0", "1"], ["2", "3"], ["1"]]


@pytest.mark.parametrize("writer", WRITERS[:10])
@pytest.mark.parametrize("manner", [[], ["--json"]])
def test_a_dash_is_the_standard_output_and_gets_nothing_else(ts, writer, manner):
    words = (*OPEN, "--open", "net.layers", *manner, "-c")
    said = ts.run(*words, writer.format("out")).stdout
    before = contents(ts)
    done = ts.run(*words, writer.format("-"))
    assert done.stdout == (ts.folder / "out").read_text()
    assert len(done.stderr.splitlines()) == len(said.splitlines()) > 0
    assert contents(ts) == before


def test_a_tensor_goes_to_the_standard_output_as_npy(ts):
    with (ts.folder / "piped.npy").open("wb") as output:
        words = ("--open", "model.onnx", "run", "--repeat", 1, "--input", "x.npy", "--output", "-")
        with ts.start("--json", *words, stdout=output) as program:
            assert json.loads(program.communicate()[1].splitlines()[-1])["time_us"] > 0
    got, want = np.load(ts.folder / "piped.npy"), np.load(ts.folder / "want.npy")
    np.testing.assert_allclose(got, want, atol=1e-5)
    assert (ts.folder / "piped.npy").stat().st_size == (ts.folder / "want.npy").stat().st_size


def test_an_error_stays_out_of_the_standard_output_too(ts):
    done = ts.run("--json", "cache", "merge", "missing.json", "-o", "-", status=2)
    assert (done.stdout, json.loads(done.stderr.splitlines()[-1])["error"]["code"]) == ("", "io")
    assert "must be a file" in ts.run("tune", LAYER, "--journal", "-", status=2).stderr


def test_a_reader_that_has_gone_is_no_error(ts):
    reader, writer = os.pipe()
    os.close(reader)
    with ts.start("cache", "merge", "c.json", "-o", "-", stdout=writer) as program:
        os.close(writer)
        assert (program.communicate()[1], program.returncode) == ("", -13)


def test_a_cache_that_is_only_opened_takes_no_winners(ts):
    for name in "tuned.json", "read.json":
        (ts.folder / name).write_text("{}")
    error = ts.error("--cache", "tuned.json", "-c", "open read.json; history save tuned.json")
    assert "the cache that tuning writes" in error
