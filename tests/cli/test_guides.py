"""The examples in the manual run as they stand, and its links lead somewhere."""

import re

import pytest
from guide import PAGES, Reader, blocks_of
from openvino_plugin import python_on_made_up_gpu

# The two tutorials have tests of their own, which also check where they lead.
WITH_EXAMPLES = [
    page
    for page in PAGES
    if page.stem not in ("add-a-kernel", "openvino")
    and any(block.runs for block in blocks_of(page))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_run(ts, page):
    reader = Reader(ts, page)
    outputs = [reader.follow(block) for block in blocks_of(page) if block.runs]
    assert any(outputs)


def test_the_openvino_guide_leads_to_a_verified_edit(ts):
    (page,) = [page for page in PAGES if page.stem == "openvino"]
    function, *steps = blocks_of(page)
    reader = Reader(ts, page)
    reader.env |= python_on_made_up_gpu()
    reader.prelude = function.text + 'python3() { /usr/bin/python3 "$@"; }\n'
    listed, timed, edited, verified = map(reader.follow, steps)
    kernel = "fully_connected_gpu_bf_io_gemm"
    assert re.search("classifier .* 100 µs", listed) and kernel not in listed
    assert f"✓ {kernel}" in timed and re.search(f"{kernel} .* 30(.0)? µs", timed)
    assert f"the plugin obeys {kernel}" in edited
    assert verified == f"classifier {kernel}__f16\n"

    # These need the candidates too, which take long to probe.
    (ts.folder / "tuned.json").write_text("{}")
    edit = "2>&1 ov cache set classifier fully_connected_gpu_"
    cause, kernels = reader.type(edit + "yxfb_ref", status=2).split("take this layer: ")
    assert "would ignore fully_connected_gpu_yxfb_ref for classifier" in cause
    assert kernel in kernels and "yxfb" not in kernels
    assert "no setting 'tile'" in reader.type(edit + "bf_tiled tile=2", status=2)
    assert (ts.folder / "tuned.json").read_text() == "{}"
    assert "bf_tiled, index -1" in reader.type(edit + "bf_tiled tile_k=2,TILE_B=1")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"
