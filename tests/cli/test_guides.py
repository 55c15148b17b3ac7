"""The examples in the manual run as they stand, and its links lead somewhere."""

import re

import pytest
from guide import PAGES, Reader, blocks_of

# The tutorial has a test of its own, which also checks where it leads.
WITH_EXAMPLES = [
    page
    for page in PAGES
    if page.stem != "add-a-kernel" and any(block.runs for block in blocks_of(page))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_the_examples_run(ts, page):
    reader = Reader(ts, page)
    outputs = [reader.follow(block) for block in blocks_of(page) if block.runs]
    assert any(outputs)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"
