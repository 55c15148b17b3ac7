"""The shape of the source: one meaning for each type name, and includes that point one way."""

import re
import subprocess

import pytest
from paths import ROOT


def faults_in(root):
    script = ROOT / "scripts" / "check-structure"
    done = subprocess.run([script, root], capture_output=True, encoding="utf-8", check=False)
    assert (done.returncode, done.stderr) == (int(bool(done.stdout)), "")
    return done.stdout.splitlines()


def write(root, files):
    for name, source in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source)
    return root


def test_no_type_is_defined_twice_and_no_folder_has_an_include_circle():
    assert faults_in(ROOT) == []


@pytest.mark.parametrize(
    "definition",
    [
        "typedef struct {\n    struct { int x; } inner;\n} Row;",
        "typedef enum { A, B } Row;",
        "typedef VECTOR(char *) Row;",
        "typedef void (*Row)(int count);",
        "typedef void Row(int count);",
        "typedef char Row[SIZE];",
        "struct Row {\n    int x;\n};",
    ],
)
def test_each_form_of_definition_counts_and_a_declaration_does_not(tmp_path, definition):
    files = {
        "src/a/one.h": "typedef struct Row Row;\n// typedef int Row;\n",
        "src/a/one.c": "struct Row {\n    int x;\n};\n",
    }
    assert faults_in(write(tmp_path, files)) == []
    assert faults_in(write(tmp_path, {"ui/two.c": definition})) == [
        "the type Row is defined in src/a/one.c and ui/two.c"
    ]


def test_a_circle_through_sources_and_headers_is_found(tmp_path):
    files = {
        "src/a/x.c": '#include "a/x.h"\n#include "a/y.h"\n',
        "src/a/y.h": '#include "a/z.h"\n',
        "src/a/y.c": '#include "a/internal.h"\n',
        "src/a/internal.h": '#include "a/y.h"\n',
        "src/a/x.h": "",
        "src/a/z.h": "",
    }
    assert faults_in(write(tmp_path, files)) == []
    assert faults_in(write(tmp_path, {"src/a/z.c": '#include "a/x.h"\n'})) == [
        "an include circle: src/a/x -> src/a/y -> src/a/z -> src/a/x"
    ]


def test_renderers_read_fields_only_through_the_checked_accessors():
    unchecked = re.compile(r"\b(json_(get|string|number|integer|bool)|cJSON_GetObjectItem\w*)\(")
    sources = sorted((ROOT / "ui" / "text").glob("*.c"))
    assert [path.name for path in sources if unchecked.search(path.read_text())] == ["data.c"]
