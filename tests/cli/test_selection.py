"""explain and its relatives, on profiles and on kernels that the tests describe themselves."""

import json

import pytest

LAYER = "conv in=1x8x8x8 out=8 k=3 pad=1"
KEY = {
    "input_types": ["f32"],
    "output_types": ["f32"],
    "weights_types": ["f32"],
    "input_layouts": ["bfyx"],
    "output_layouts": ["bfyx"],
    "features": ["bias_per_feature"],
}
STAGE = {"entry": "main", "args": ["output"], "global": [64]}


class Bench:
    """A profile, a cache file and a folder of kernels, which outrank the built-in ones."""

    def __init__(self, ts, fixtures):
        self.ts = ts
        self.folder = ts.folder / "kernels"
        self.folder.mkdir()
        self.cache = ts.folder / "cache.json"
        self.options = ["--device", fixtures / "profiles/gpu.json", "--kernels", self.folder]
        self.options += ["--cache", self.cache]

    def kernel(self, name, **fields):
        manifest = {"kind": "conv", "key": KEY, "priority": 1, "order": -1, "stages": [STAGE]}
        (self.folder / f"{name}.json").write_text(json.dumps(manifest | fields, indent=1))
        (self.folder / f"{name}.cl").write_text("// never built\n")

    def json(self, *words, **options):
        return self.ts.json(*self.options, *words, **options)

    def candidate(self, name, layer=LAYER, *words):
        rows = self.json("explain", layer, *words, status=None)["candidates"]
        return next(row for row in rows if row["kernel"] == name)

    def record(self, layer, kernel, index, **fields):
        spec = self.json("key", layer)["layer"]
        record = {"device": "Test GPU", "driver": "", "layer": spec, "kernel": kernel}
        return record | {"index": index, "fingerprint": "", "time_us": 10, "spread_us": 1} | fields

    def store(self, *entries):
        """Each entry is a layer, a kernel, an index and any records."""
        section = {}
        for layer, kernel, index, *records in entries:
            extra = [{"tunescope": 1, "records": records}] if records else []
            section[self.json("key", layer)["key"]] = [kernel, index, *extra]
        self.cache.write_text(json.dumps({"version_2": {"16": {"CONVOLUTION": section}}}))

    def chosen(self, *words, layer=LAYER):
        chosen = self.json("explain", layer, "--brief", *words)["chosen"]
        return chosen["kernel"], chosen["index"], chosen["source"]


@pytest.fixture
def bench(ts, fixtures):
    bench = Bench(ts, fixtures)
    tunables = {"tile": {"values": [1, 2, 4], "default": 2}, "unroll": {"values": [1, 3]}}
    limit = {"require": "tile * unroll < 12", "reason": "needs fewer registers"}
    bench.kernel("first")
    bench.kernel("second", priority=2, tunables=tunables, constraints=[limit])
    return bench


def test_every_failed_check_is_listed_with_both_sides(bench):
    constraint = {"require": "input.f % 16 == 0", "reason": "needs features in multiples of 16"}
    stage = STAGE | {"local": [512], "local_memory": 65536}
    key = KEY | {"needs": ["subgroups"]}
    bench.kernel("picky", key=key, constraints=[constraint], stages=[stage])
    layer = "conv in=2x3x8x8 out=8 k=1 type=f16 layout=byxf"
    row = bench.candidate("picky", layer, "--deny", "pick*")
    assert (row["key_ok"], row["usable"]) == (False, False)
    reasons = {reason["check"]: reason for reason in row["reasons"]}
    assert [reason["check"] for reason in row["reasons"]] == [
        *("features", "device", "input_type", "output_type", "weights_type"),
        *("input_layout", "output_layout", "constraint", "resources", "resources", "denied"),
    ]
    assert reasons["features"]["layer_has"] == "batching, fp16_emulation"
    assert reasons["input_layout"]["layer_has"] == "byxf"
    assert reasons["input_layout"]["kernel_supports"] == "bfyx"
    assert reasons["constraint"]["message"] == "needs features in multiples of 16 (input.f = 3)"
    assert (
        "65536 bytes of local memory, but the device allows 32768"
        in reasons["resources"]["message"]
    )


def test_priority_then_order_decide(bench):
    assert bench.chosen() == ("first", -1, "priority")
    bench.kernel("zeroth", order=-2)
    assert bench.chosen() == ("zeroth", -1, "priority")
    bench.kernel("zeroth", order=-2, priority="k.x == 3 ? last_resort : 1")
    assert bench.chosen() == ("first", -1, "priority")


def test_the_default_moves_to_the_closest_configuration_that_fits(bench):
    tunables = {"size": {"values": [64, 128, 256, 512, 1024], "default": 1024}}
    bench.kernel("first", tunables=tunables, stages=[STAGE | {"local": ["size"]}])
    assert bench.json("explain", LAYER)["chosen"]["config"] == {"size": 256}


def test_force_and_deny(bench):
    bench.store((LAYER, "first", -1))
    assert bench.chosen("--force", "sec*") == ("second", -1, "forced")
    assert bench.chosen("--deny", "first") == ("second", -1, "priority")
    assert (
        bench.json("-c", f"force second; allow second; explain {LAYER}")["chosen"]["source"]
        == "cache"
    )
    assert "did you mean 'second'" in bench.ts.error(*bench.options, "--force", "secnod", "layers")
    assert "through a glob" in bench.json("--deny", "f*", "allow", "first", status=1)["notes"][0]


def test_a_forced_kernel_that_cannot_run_is_never_replaced(bench):
    answer = bench.json("--force", "first", "explain", LAYER + " layout=byxf", status=1)
    assert answer["chosen"] is None
    [forced] = [row for row in answer["candidates"] if row["forced"]]
    assert forced["reasons"][0]["check"] == "input_layout"


@pytest.mark.parametrize(
    "kernel, index, problem",
    [
        ("gone", 0, "no kernel gone"),
        ("second", 6, "indices 0 to 5"),
        ("second", 5, "needs fewer registers (tile = 4, unroll = 3)"),
        ("fc_ref", -1, "not a conv kernel"),
        ("second", "one", "malformed"),
    ],
)
def test_an_entry_that_does_not_apply_is_reported(bench, kernel, index, problem):
    bench.store((LAYER, kernel, index))
    answer = bench.json("explain", LAYER)
    assert answer["chosen"]["source"] == "priority"
    assert problem in answer["entries"][0]["problem"]
    assert problem in bench.ts.text(*bench.options, "explain", LAYER)


def test_a_records_config_outranks_its_index_and_an_edit_outranks_both(bench):
    record = bench.record(LAYER, "second", 0, config={"tile": 4, "unroll": 1})
    bench.store((LAYER, "second", 0, record))
    assert bench.chosen() == ("second", 4, "cache")
    bench.store((LAYER, "second", 1, record))
    assert bench.chosen() == ("second", 1, "cache")


@pytest.mark.parametrize(
    "change, cause",
    [({"fingerprint": "0"}, "kernel has changed"), ({"device": "X"}, "another device")],
)
def test_a_stale_record_still_applies_and_says_why(bench, change, cause):
    bench.store((LAYER, "second", 1, bench.record(LAYER, "second", 1, **change)))
    answer = bench.json("explain", LAYER)
    assert (answer["chosen"]["source"], answer["chosen"]["stale"]) == ("cache", True)
    assert cause in answer["entries"][0]["stale"]
    assert cause in bench.ts.text(*bench.options, "explain", LAYER, "--brief")


def test_any_takes_the_fastest_cached_variant(bench):
    other = LAYER + " layout=byxf"
    slow = bench.record(LAYER, "first", -1, time_us=9)
    fast = bench.record(other, "conv_ref", -1, time_us=3)
    bench.store((LAYER, "first", -1, slow), (other, "conv_ref", -1, fast))
    answer = bench.json("explain", LAYER + " layout=any")
    assert (answer["chosen"]["kernel"], answer["chosen"]["variant"]) == ("conv_ref", other)
    assert answer["key"].startswith("F32_BYXF")


def test_an_untuned_layer_borrows_from_the_nearest_that_validates(bench):
    def donor(layer, index, **fields):
        fields = dict(compared=["first bfyx"]) | fields
        return layer, "second", index, bench.record(layer, "second", index, **fields)

    near = "conv in=1x8x10x10 out=8 k=3 pad=1"
    lender = donor("conv in=1x16x16x16 out=8 k=3 pad=1", 3)
    bench.store(lender, donor(near, 1))
    assert bench.chosen() == ("second", 1, "nearest")
    assert bench.chosen("--mode", "use-cache") == ("first", -1, "priority")
    for unfit in (
        donor(near, 5),
        donor(near, 1, compared=None),
        donor(near, 1, compared=["second bfyx", "first byxf", 7]),
        donor(near, 1, fingerprint="of an older source"),
        donor("conv in=1x8x8x8 out=8 k=1", 1),
        donor(near + " math=tf32", 1),
    ):
        bench.store(lender, unfit)
        assert bench.chosen() == ("second", 3, "nearest")
    bench.store(donor("conv in=1x64x56x56 out=8 k=3 pad=1", 3))
    assert bench.chosen() == ("first", -1, "priority")


def test_the_modes(bench):
    assert "cache.json" in bench.ts.error(*bench.options, "--mode", "use-cache", "explain", LAYER)
    assert bench.chosen("--mode", "tune-and-cache")[2] == "priority"
    assert bench.cache.exists()
    bench.store((LAYER, "second", 1))
    assert bench.chosen("--mode", "use-cache")[2] == "cache"
    assert bench.chosen("--mode", "disabled")[2] == "priority"


@pytest.mark.parametrize(
    "expression, fault",
    [
        ("1 / (input.f - 8)", "division by zero"),
        ("input.f << 62", "overflow"),
        ("(" * 5000 + "1" + ")" * 5000, "nests deeper"),
        ("1" + " + 1" * 5000, "nests deeper"),
    ],
    ids=["division", "overflow", "brackets", "chain"],
)
def test_a_faulty_expression_spoils_only_its_kernel(bench, expression, fault):
    bench.kernel("first", constraints=[{"require": expression, "reason": "anything"}])
    assert fault in bench.candidate("first")["reasons"][0]["message"]
    assert bench.chosen()[0] == "second"


def test_a_layer_too_large_for_the_device_is_refused_with_the_numbers(bench):
    layer = "conv in=64x1024x256x256 out=8 k=1"
    assert "4294967296 elements" in bench.candidate("conv_ref", layer)["reasons"][0]["message"]
    profile = json.loads(bench.options[1].read_text()) | {"global_memory_bytes": 4096}
    (bench.ts.folder / "small.json").write_text(json.dumps(profile))
    answer = bench.ts.json("--device", "small.json", "explain", LAYER, "--brief", status=1)
    assert "would take 6432 bytes, and Test GPU has 4096" in json.dumps(answer["candidates"])


def test_key_says_why_and_whether_anything_supports_it(bench):
    answer = bench.json("key", LAYER + " in_pad=x0:1")
    assert {"feature": "pitches", "why": "the input is padded in x"} in answer["features"]
    assert "offset" not in answer["requires"]["features"]
    assert answer["merged"]["supports"] and answer["check"] and answer["check_io_eq"]
    merged = bench.json("key", LAYER + " type=i8 zero_points=weights_zp")["merged"]
    assert not merged["supports"] and "zero_points" in merged["reasons"][0]["message"]


def test_the_implementation_map_comes_from_the_catalog(bench):
    rows = bench.json("--catalog", "cldnn", "impls")["impls"]
    layouts = {(row["kind"], row["type"]): row["layouts"] for row in rows}
    assert "yxfb" in layouts["conv", "f16"] and "fyxb" not in layouts["conv", "f16"]
    assert layouts["pool", "f32"] == []
    answer = bench.json("--catalog", "cldnn", "explain", LAYER + " layout=fyxb", status=1)
    assert all(row["reasons"][-1]["check"] == "implementation_map" for row in answer["candidates"])
    assert "conv_eltwise" in bench.ts.text("impls")


def test_a_what_if_is_the_smallest_change_and_can_be_applied(bench):
    blocked = ["b_fs_yx_fsv16"]
    key = KEY | {"input_layouts": blocked, "output_layouts": blocked}
    key["features"] = ["bias_per_feature", "pitches", "offset"]
    padded = {"require": "input.before.y >= pad.top", "reason": "needs a padded input"}
    bench.kernel("blocked", key=key, constraints=[padded], order=-2)
    assert bench.candidate("blocked")["what_if"]["text"] == "layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1"
    answer = bench.json("-c", f"layer add a {LAYER}; what-if a blocked --apply; explain a")
    assert answer["chosen"]["kernel"] == "blocked"


def test_a_what_if_may_ask_for_another_device(bench):
    stage = STAGE | {"local": [512]}
    bench.kernel("needy", key=KEY | {"needs": ["subgroups"]}, stages=[stage])
    what_if = bench.candidate("needy")["what_if"]
    assert what_if["text"] == "a device with cl_intel_subgroups, work-groups of 512"
    bench.kernel("never", constraints=[{"require": 0, "reason": "takes nothing"}])
    assert bench.json("what-if", LAYER, "never", status=1)["what_if"] is None


def test_a_what_if_may_ask_for_a_device_larger_in_two_ways(bench):
    bench.kernel("large", stages=[STAGE | {"local": [600], "local_memory": 100000}])
    device = bench.json("what-if", *LAYER.split(), "large")["what_if"]["device"]
    assert (device["max_work_group_size"], device["local_memory_bytes"]) == (1024, 131072)
    script = f"layer add a {LAYER}; what-if a large --apply"
    assert "no change to the layer alone" in bench.ts.error(*bench.options, "-c", script)


def test_a_what_if_says_what_no_change_can_mend(bench):
    answer = bench.json("what-if", "fc in=1x8 out=2", "first", status=1)
    assert answer["message"] == "first is not a kernel for fc layers."
    done = bench.ts.run(*bench.options, "--deny", "first", "what-if", LAYER, "first")
    assert "on the deny list" in done.stdout
    assert "needs an open layer" in bench.ts.error(
        *bench.options, "what-if", LAYER, "first", "--apply"
    )


def test_a_what_if_undoes_a_broadcast(bench):
    key = KEY | {"weights_types": [], "features": []}
    bench.kernel("same", kind="eltwise", key=key)
    what_if = bench.json("what-if", "eltwise in=1x8x4x4 in2=1x8x1x1", "same")["what_if"]
    assert what_if["layer"] == "eltwise in=1x8x4x4"


def test_a_long_tunable_is_searched_to_its_far_end(bench):
    tunables = {"far": {"values": list(range(2900))}} | {
        f"t{i}": {"values": [1]} for i in range(20)
    }
    bench.kernel("first", tunables=tunables, constraints=[{"require": "far == 2899", "reason": ""}])
    assert bench.json("explain", LAYER, "--brief")["chosen"]["config"]["far"] == 2899


def test_a_kernel_of_yours_replaces_a_built_in_one(bench):
    bench.kernel("conv_ref", summary="Mine.", tuning=False, stages=[STAGE | {"when": "1 / 0"}])
    [row] = bench.json("kernel", "list", "conv_ref", "--kind", "conv")["kernels"]
    assert (row["summary"], row["builtin"], row["tuning"]) == ("Mine.", False, False)
    assert "division by zero" in bench.candidate("conv_ref")["reasons"][0]["message"]
    (bench.ts.folder / "empty").mkdir()
    assert "no kernel comes from empty" in bench.ts.text("kernels", "empty")


def test_compare_two_profiles_and_two_caches(bench, fixtures):
    bench.kernel("intel", key=KEY | {"needs": ["subgroups"]}, order=-2)
    layers = f"layer add a {LAYER}; layer add b pool in=1x8x8x8 k=2; "
    profiles = f"'{fixtures}/profiles/gpu.json' '{fixtures}/profiles/intel.json'"
    conv, pool = bench.json("-c", f"{layers}compare {profiles}", status=1)["layers"]
    assert (conv["same"], conv["a"]["kernel"], conv["b"]["kernel"]) == (False, "first", "intel")
    assert "cl_intel_subgroups" in conv["a"]["rejects_other"]
    assert pool["a"]["kernel"] == pool["b"]["kernel"]

    bench.store((LAYER, "second", 1))
    (bench.ts.folder / "empty.json").write_text("")
    assert bench.json("-c", f"{layers}compare cache.json empty.json", status=1)["different"] == 1
    assert bench.json("-c", f"{layers}compare cache.json cache.json")["different"] == 0
    text = bench.ts.text(*bench.options, "-c", f"{layers}compare cache.json empty.json", status=1)
    assert "differs for 1 of 2 layers" in text
    piped = bench.json(
        "-c", f"{layers}compare /dev/stdin cache.json", stdin=bench.cache.read_text()
    )
    assert piped["different"] == 0


def test_reload_picks_up_edits_and_a_bad_one_changes_nothing(bench):
    with bench.ts.start(*bench.options, "--json", stdin=-1) as program:

        def ask(line):
            print(line, file=program.stdin, flush=True)
            return json.loads(program.stdout.readline())

        assert ask(f"explain {LAYER}")["chosen"]["kernel"] == "first"
        bench.kernel("first", priority=3, stages=[STAGE | {"global": [1]}])
        assert ask("kernel reload")["changed"] == ["first"]
        assert ask(f"explain {LAYER}")["chosen"]["kernel"] == "second"
        bench.kernel("second", priority="1 +")
        assert "second.json" in ask("try kernel reload")["error"]["message"]
        assert ask(f"explain {LAYER}")["chosen"]["kernel"] == "second"
        program.stdin.close()
        assert program.wait() == 0


def test_kernel_show_has_the_key_the_constraints_and_the_space(bench):
    text = bench.ts.text(*bench.options, "kernel", "show", "second")
    for part in ("input_layouts", "6 configurations", "tile: 1, 2, 4", "tile * unroll < 12"):
        assert part in text


def test_kernel_show_says_what_a_kernel_cannot_do(bench):
    bench.kernel("first", priority="(" * 100 + "1" + ")" * 100, tuning=False)
    text = bench.ts.text(*bench.options, "kernel", "show", "first")
    assert "It is broken" in text and "opts out of tuning" in text
    text = bench.ts.text("--catalog", "cldnn", "kernel", "show", "convolution_gpu_mmad")
    assert "no source" in text and "Key only" in text and "no-subgroup-ifp" in text
    assert "did you mean 'conv_winograd'" in bench.ts.error("kernel", "show", "v_winog")


def test_an_entry_is_found_as_openvino_finds_it(ts, fixtures):
    """In section 24, for a device of 16 units, and with the input spelt in four dimensions."""
    key = "F32_BFYX_v1_p0_0_v1_p0_0_v64_p0_0_v1_p0_0;F32_BF_v10_p0_0_v1_p0_0"
    entry = ["fully_connected_gpu_bfyx_ref", 1]
    cache = {"version_2": {"24": {"FULLY_CONNECTED": {key: entry}}}}
    (ts.folder / "cache.json").write_text(json.dumps(cache))
    options = ["--device", fixtures / "profiles/gpu.json", "--cache", "cache.json"]
    answer = ts.json(*options, "--catalog", "cldnn", "explain", "fc in=1x64 out=10", "--brief")
    assert [answer["chosen"][field] for field in ("kernel", "index", "source")] == [*entry, "cache"]
    assert answer["chosen"]["variant"] == "fc in=1x64x1x1 out=10"
    assert "fallback section 24, not from section 16" in answer["notes"][0]
    assert ts.json(*options, "explain", "fc in=1x64 out=10", "--brief")["entries"] == []


@pytest.mark.parametrize(
    "fields",
    [
        {"scratch": {"sums": "1 / (input.f - 8)"}},
        {"tunables": {"tile": {"values": [1, 2], "default": "1 / (input.f - 8)"}}},
        {"priority": "1 / (input.f - 8)"},
    ],
    ids=["scratch", "default", "priority"],
)
def test_a_fault_outside_the_constraints_is_a_reason_too(bench, fields):
    bench.kernel("first", **fields)
    [reason] = bench.candidate("first", LAYER, "--brief")["reasons"]
    assert reason["message"] == "its manifest fails here: division by zero in '1 / (input.f - 8)'"
