"""The examples on the pages about layers, manifests and selection do what those pages say."""

import re

from guide import blocks_of
from paths import FIXTURES, ROOT

PROFILE = ("--device", FIXTURES / "profiles" / "gpu.json")


def examples_of(page):
    return re.findall(r"^\.nf\n(.*?)^\.fi$", (ROOT / "man" / page).read_text(), re.M | re.S)


def test_the_layers(ts):
    specs, layers = examples_of("tunescope-layers.5")
    answers = ts.objects(*PROFILE, stdin="".join(f"key {spec}\n" for spec in specs.splitlines()))
    assert [answer["layer"].split() for answer in answers] == [
        s.split() for s in specs.splitlines()
    ]
    (ts.folder / "page.layers").write_text(layers)
    rows = ts.json(*PROFILE, "page.layers", "layers")["layers"]
    assert [row["output"] for row in rows] == [[1, 16, 8, 8], [1, 64, 8, 8], [1, 64, 1, 1], [1, 10]]


def test_the_kernel_is_correct(ts):
    manifest, source = examples_of("tunescope-manifest.5")
    (ts.folder / "page.json").write_text(manifest)
    (ts.folder / "page.cl").write_text(source)
    layer = "conv in=2x4x7x9 out=3 k=3x2 stride=2x1 pad=1 act=leaky:0.5"
    answer = ts.json("--kernels", ".", "--force", "page", "bench", layer, "--config", "run=4")
    assert [(row["kernel"], row["status"]) for row in answer["layers"]] == [("page", "ok")]


def test_the_manifests_page_names_every_feature_and_variable(ts):
    page = (ROOT / "man" / "tunescope-manifest.5").read_text()
    words = set(re.findall(r"\w+(?:\.\w+)*", page))
    for part in ("features", "needs"):
        (ts.folder / "wrong.json").write_text(f'{{"kind": "fc", "key": {{"{part}": "?"}}}}')
        valid = re.search(r"valid: (.*)\)", ts.error("kernels", "."))[1].split(", ")
        assert set(valid) <= words
    source = (ROOT / "src/catalog/expression/variable.c").read_text()
    variables = re.findall(r'X\("([\w.]+)"', source.partition("LAYER_VARIABLES(X)")[2])
    for kind in (ROOT / "src/layer/kinds").glob("*.c"):
        variables += re.findall(r'FORM_(?:INTEGER|FLAG|NAME),.*variable = "(.*)"', kind.read_text())
    assert {"lrn.size", "top_k"} <= set(variables)
    assert len(variables) > 20
    assert set(variables) <= words


def test_the_guides_explanation_is_the_programs(ts):
    command, output = blocks_of(ROOT / "docs" / "selection.md")[:2]
    layer = re.search(r"explain '(.*)'", command.text)[1]
    printed = ts.text(*PROFILE, "explain", layer).splitlines()
    assert [line for line in output.text.splitlines() if line not in printed] == []
