"""Opening models: shapes, folding, fusion and bad files. Nothing here runs a kernel."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from networks import Ir, Onnx


@pytest.fixture
def layers(ts, fixtures):
    def list_layers(model, *options):
        device = fixtures / "profiles" / "gpu.json"
        return ts.json("--device", device, "--open", model, *options, "layers")

    return list_layers


def column(listing, name):
    return [layer[name] for layer in listing["layers"]]


def test_a_residual_block_fuses_into_two_layers(ts, layers):
    net = Onnx()
    x = net.input(1, 8, 6, 6)
    inner = net.relu(net.batch_norm(net.conv(x, 4, 3)))
    output = net.relu(net.add(x, net.batch_norm(net.conv(inner, 8))))
    listing = layers(net.save(ts.folder, output))
    assert column(listing, "spec") == [
        "conv in=1x8x6x6 out=4 k=3 pad=1 act=relu layout=any",
        "conv_eltwise in=1x4x6x6 out=8 k=1 act=relu layout=any",
    ]
    assert column(listing, "nodes") == [
        ["Conv1", "BatchNormalization1", "Relu1"],
        ["Conv2", "BatchNormalization2", "Add1", "Relu2"],
    ]
    assert column(listing, "unfused") == [[], []]


def shared_output(net, x):
    y = net.conv(x, 4)
    return [net.mul(net.relu(y), net.node("Tanh", [y], y.array))]


def needed_output(net, x):
    y = net.conv(x, 4)
    return [y, net.relu(y)]


@pytest.mark.parametrize(
    "build, reason",
    [
        (shared_output, "conv 'Conv1': other layers read its output too"),
        (needed_output, "its output is needed as it is"),
        (lambda net, x: [net.batch_norm(net.relu(net.conv(x, 4)))], "it ends in an activation"),
        (lambda net, x: [net.batch_norm(net.add(net.conv(x, 4), x))], "already has a second input"),
        (lambda net, x: [net.batch_norm(net.reshape(net.conv(x, 4), 1, 2, 6, 3))], "of shape"),
        (lambda net, x: [net.add(net.conv(x, 1), x)], "the two inputs differ in shape"),
        (lambda net, x: [net.batch_norm(x)], "no layer computes its input"),
    ],
)
def test_a_missed_fusion_has_a_reason(ts, layers, build, reason):
    net = Onnx()
    model = net.save(ts.folder, *build(net, net.input(1, 4, 3, 3)))
    assert any(reason in text for texts in column(layers(model), "unfused") for text in texts)


def test_an_exporters_shape_chain_folds_for_any_batch(ts, layers):
    net = Onnx()
    x = net.input(1, 4, 3, 3, declared=["batch", 4, 3, 3])
    batch = net.node("Gather", [net.node("Shape", [x]), np.int64(0)])
    sizes = net.node("Concat", [net.node("Unsqueeze", [batch, [0]]), [-1]], axis=0)
    weights = net.node("ConstantOfShape", [[36, 5]])
    model = net.save(ts.folder, net.node("MatMul", [net.node("Reshape", [x, sizes]), weights]))
    assert column(layers(model), "output") == [[1, 5]]
    assert "dynamic" in layers(model)["notes"][0]
    wide = layers(model, "--batch", 7, "--type", "f16")
    assert column(wide, "spec") == ["fc in=7x4x3x3 out=5 bias=no type=f16 layout=any"]


def test_a_fixed_batch_can_be_replaced(ts, layers):
    net = Onnx()
    flat = net.reshape(net.conv(net.input(1, 4, 3, 3), 2), 1, 18)
    model = net.save(ts.folder, net.node("Softmax", [flat]))
    assert column(layers(model, "--batch", 3), "output") == [[3, 2, 3, 3], [3, 18]]
    reopened = ts.json("-c", f"open {model} --type f16; batch 5; model")
    assert (reopened["type"], reopened["outputs"][0]["shape"]) == ("f16", [5, 18])


def test_every_input_that_needs_a_shape_is_named_at_once(ts):
    net = Onnx()
    sizes = {"a": "n", "fixed": 4, "b": "n", "c": "n"}
    inputs = [net.input(1, 4, name=name, declared=[1, size]) for name, size in sizes.items()]
    model = net.save(ts.folder, net.node("Sum", inputs))
    assert "--shape a=SIZExSIZE..., and likewise 'b', 'c', or with --shape n=SIZE;" in ts.error(
        "--open", model, "layers"
    )


def test_dynamic_sizes_need_a_shape(ts, layers):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(1, 3, 5, 5, declared=[1, 3, "h", "w"]), 2))
    assert "is 1x3x?x?: fix its sizes with --shape x=" in ts.error("--open", model, "model")
    assert column(layers(model, "--shape", "x=2x3x9x7"), "output") == [[2, 2, 9, 7]]
    for spelling in "2X3X9X7", "2×3 × 9×7", "2, 3, 9, 7":
        assert ts.json("open", model, "--shape", spelling)["inputs"][0]["shape"] == [2, 3, 9, 7]
    assert "but the input 'x' is 1x3x?x?" in ts.error("open", model, "--shape", "9x7")
    assert "is 1x3x?x?" in ts.error("-c", f"shape 1x3x9x7; open '{model}'; shape auto; model")
    assert "inputs are: x" in ts.error("open", model, "--shape", "y=2x3x9x7")
    assert "not a shape" in ts.error("open", model, "--shape", "2x0")
    assert "only to a model" in ts.error("open", "example:resnet50", "--batch", 2)


@pytest.mark.parametrize(
    "operator, attributes, output, fields",
    [
        ("MaxPool", dict(ceil_mode=1), [4, 4], "ceil=yes"),
        ("MaxPool", dict(), [3, 3], "stride=2"),
        ("AveragePool", dict(auto_pad="SAME_UPPER"), [4, 4], "pad=0,0,1,1"),
        ("AveragePool", dict(auto_pad="SAME_LOWER", count_include_pad=1), [4, 4], "avg_padded"),
        ("Conv", dict(auto_pad="SAME_LOWER"), [4, 4], "pad=1,1,0,0"),
        ("Conv", dict(auto_pad="VALID", dilations=[2, 1]), [2, 3], "dilation=2x1"),
        ("ConvTranspose", dict(output_padding=[1, 0]), [18, 17], "extra=1x0"),
        ("ConvTranspose", dict(auto_pad="SAME_UPPER"), [16, 16], "pad=0,0,1,1"),
    ],
)
def test_windows(ts, layers, operator, attributes, output, fields):
    net = Onnx()
    inputs = [net.input(1, 2, 8, 8)] + [net.draw(2, 2, 3, 3)] * operator.startswith("Conv")
    y = net.node(operator, inputs, kernel_shape=[3, 3], strides=[2, 2], **attributes)
    (layer,) = layers(net.save(ts.folder, y))["layers"]
    assert layer["output"] == [1, 2, *output]
    assert fields in layer["spec"]


def test_zero_padding_and_a_gate_join_their_convolution(ts, layers):
    net = Onnx()
    padded = net.node("Pad", [net.input(1, 2, 5, 5), [0, 0, 0, 1, 0, 0, 2, 1]])
    y = net.node("Conv", [padded, net.draw(3, 2, 3, 3)])
    (layer,) = layers(net.save(ts.folder, net.node("Mul", [y, net.node("Sigmoid", [y])])))["layers"]
    assert layer["spec"] == "conv in=1x2x5x5 out=3 k=3 pad=0,1,2,1 bias=no act=swish layout=any"
    assert layer["operators"] == ["Pad", "Conv", "Sigmoid", "Mul"]


@pytest.mark.parametrize("mode, words", [("nearest", ""), ("linear", " mode=bilinear")])
def test_a_resize_is_one_layer(ts, layers, mode, words):
    net = Onnx()
    scales = net.node("Clip", [[0.0, 0.0, 2.0, 9.0], 1.0, 3.0])
    y = net.node("Resize", [net.input(1, 2, 4, 4), np.float32([]), scales], mode=mode)
    listing = layers(net.save(ts.folder, net.node("Conv", [y, net.draw(3, 2, 1, 1)])))
    assert listing["layers"][-1]["input"] == [1, 2, 8, 12]
    assert listing["layers"][0]["spec"] == f"resize in=1x2x4x4 size=8x12{words} layout=any"


def test_an_unsupported_node_hides_only_what_has_no_shape(ts, layers):
    net = Onnx()
    y = net.conv(net.input(1, 2, 4, 4), 3)
    y = net.conv(net.node("Hardmax", [y], y.array), 5)
    model = net.save(ts.folder, net.relu(net.node("Mystery", [y], y.array)))
    listing = layers(model)
    assert column(listing, "name") == ["Conv1", "Conv2"]
    assert [node["type"] for node in listing["unsupported"]] == ["Hardmax", "Mystery"]
    assert listing["unreached"] == 1
    message = ts.error("--open", model, "run")
    assert "Hardmax (node 'Hardmax1')" in message and "Mystery" in message


def test_the_text_of_a_model_its_layers_and_its_plan(ts, fixtures):
    net = Onnx(opset=99)
    y = net.relu(net.conv(net.input(1, 2, 4, 4), 3))
    y = net.node("Mystery", [net.node("Tanh", [y])])
    model = net.save(ts.folder, net.node("Relu", [y]))
    options = ["--device", fixtures / "profiles" / "gpu.json", "--open", model]
    done = ts.run(*options, "-c", "model; layers; layer set 1 layout=byxf; model plan")
    for line in [
        "(ONNX, opset 99): 5 nodes as 2 layers, 6 weights",
        "  input  x: 1x2x4x4\n  output Relu2: shape unknown\n",
        "1 node is unsupported:\n  Mystery1  Mystery  there is no kernel for this operator\n",
        "Without their shapes, 1 later node has no layer.",
        "Conv + Relu Relu1\n",
        "Tanh1: not fused into the conv 'Conv1': it ends in an activation",
        "reorder.1: the input arrives in bfyx, but 'Conv1' reads byxf",
        "~ marks a rough estimate",
        "The plan leaves out the unsupported nodes",
        "opset 99 is newer than this tunescope",
    ]:
        assert line in done.stdout + done.stderr
    assert "No kernel can take Conv1" in ts.text(*options, "--deny", "*", "model", "plan", status=1)


def test_node_names_become_layer_names(ts, layers):
    net = Onnx()
    y = net.input(1, 2, 4, 4)
    for name in "7", "a: b", "a: b", "all":
        y = net.conv(y, 2)
        net.nodes[-1].name = name
    names = column(layers(net.save(ts.folder, y)), "name")
    assert names == ["node_7", "a__b", "a__b.2", "node_all"]


def one_convolution():
    net = Onnx()
    return net, net.relu(net.conv(net.input(1, 2, 4, 4), 3))


def test_damaged_files_name_the_cause(ts):
    net, y = one_convolution()
    whole = net.save(ts.folder, y).read_bytes()
    for content, cause in [
        (whole[: len(whole) // 2], "truncated"),
        (whole[:-6], "truncated"),
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n", "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
    ]:
        (ts.folder / "bad.onnx").write_bytes(content)
        assert cause in ts.error("open", "bad.onnx")


def close_a_cycle(graph):
    graph.node[0].input[0] = "Relu1"


def read_nothing(graph):
    graph.node[1].input[0] = "ghost"


def cut_the_weights(graph):
    graph.initializer[0].raw_data = graph.initializer[0].raw_data[4:]


def give_a_value_twice(graph):
    graph.initializer.append(graph.initializer[0])


def swap_the_features(graph):
    graph.initializer[0].dims[:2] = [2, 3]


@pytest.mark.parametrize(
    "damage, cause",
    [
        (close_a_cycle, "has a cycle"),
        (read_nothing, "reads 'ghost', which nothing produces"),
        (give_a_value_twice, "the tensor 'c0' is given a value twice"),
        (cut_the_weights, "wrong size: 20 bytes, where 3x2x1x1 takes 24"),
        (swap_the_features, "wrong size: 2x3x1x1, for an input of 1x2x4x4"),
    ],
)
def test_a_wrong_graph_is_refused_and_leaves_the_open_layers(ts, damage, cause):
    net, y = one_convolution()
    good, model = net.save(ts.folder, y), net.model(y)
    damage(model.graph)
    (ts.folder / "bad.onnx").write_bytes(model.SerializeToString())
    _, refused, summary = ts.objects("-c", f"open {good}; try open bad.onnx; model")
    assert cause in refused["error"]["message"]
    assert summary["model"] == str(good)


def test_nodes_may_come_in_any_order(ts, layers):
    net, y = one_convolution()
    net.nodes.reverse()
    assert column(layers(net.save(ts.folder, y)), "nodes") == [["Conv1", "Relu1"]]


def test_external_data_stays_in_the_models_folder(ts):
    net, y = one_convolution()
    folder = ts.folder / "model"
    folder.mkdir()
    weights = net.constants[0]
    for path in folder / "w.data", ts.folder / "outside.data":
        path.write_bytes(b"skip" + weights.raw_data)
    (folder / "link.data").symlink_to(ts.folder / "outside.data")
    (folder / "short.data").write_bytes(b"skip")
    os.mkfifo(folder / "pipe.data")
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="offset", value="4")
    location = weights.external_data.add(key="location", value="w.data")
    assert ts.json("open", net.save(folder, y))["weights"] == 6
    for location.value, cause in [
        ("../outside.data", "outside the model's folder"),
        (str(ts.folder / "outside.data"), "outside the model's folder"),
        ("link.data", "outside the model's folder"),
        ("gone.data", "gone.data is missing"),
        ("short.data", "truncated"),
        ("pipe.data", "not a plain file"),
    ]:
        assert cause in ts.error("open", net.save(folder, y))


def classifier_ir(version=11):
    ir = Ir(version)
    x = ir.layer("Parameter", [], (-1, 2, 6, 6), element_type="f32")
    weights = ir.constant(np.ones((4, 2, 3, 3), np.float16))
    y = ir.layer("Convolution", [x, weights], (-1, 4, 3, 3), strides="2, 2", auto_pad="same_upper")
    y = ir.layer("Add", [y, ir.constant(np.ones((1, 4, 1, 1), np.float16))], (-1, 4, 3, 3))
    y = ir.layer("ReduceMean", [y, ir.constant(np.int64([2, 3]))], (-1, 4, 1, 1), keep_dims="true")
    y = ir.layer("Reshape", [y, ir.constant(np.int64([0, -1]))], (-1, 4), special_zero="true")
    y = ir.layer(
        "MatMul", [y, ir.constant(np.ones((5, 4), np.float32))], (-1, 5), transpose_b="true"
    )
    ir.layer("Result", [y], None)
    return ir


@pytest.mark.parametrize("version", [10, 11])
def test_ir_lists_the_same_layers_without_its_weights(ts, layers, version):
    model = classifier_ir(version).save(ts.folder)
    specs = [
        "conv in=2x2x6x6 out=4 k=3 stride=2 pad=0,0,1,1 layout=any",
        "pool in=2x4x3x3 k=3 mode=avg layout=any",
        "fc in=2x4x1x1 out=5 bias=no layout=any",
    ]
    assert column(layers(model, "--batch", 2), "spec") == specs
    (ts.folder / "model.bin").unlink()
    assert column(layers(model, "--batch", 2), "spec") == specs
    assert "without its weights" in ts.error("--open", model, "run")


def test_ir_as_editors_save_it(ts, layers):
    model = classifier_ir().save(ts.folder)
    clean, text = column(layers(model), "spec"), model.read_text()
    spaced = text.replace("<dim>", "<dim>\n\t").replace("</dim>", " </dim>").replace("2, 2", "2 ,2")
    for content in [
        b"\xef\xbb\xbf" + text.replace("\n", "\r\n").rstrip().encode(),
        text.encode("utf-16"),
        spaced.replace("same_upper", "SAME_UPPER").replace('"true"', '"True"').encode(),
    ]:
        model.write_bytes(content)
        assert column(layers(model), "spec") == clean


@pytest.mark.parametrize("shape, options", [("5,2,6,6", []), ("...", ["--shape", "5x2x6x6"])])
def test_an_ir_parameter_has_its_own_shape_and_its_ports_first_name(ts, shape, options):
    model = classifier_ir().save(ts.folder)
    text = model.read_text().replace('element_type="f32"', f'element_type="f32" shape="{shape}"', 1)
    model.write_text(
        text.replace('<output><port id="0"', r'<output><port id="0" names="a\,b,c"', 1)
    )
    (port,) = ts.json("open", model, *options)["inputs"]
    assert (port["name"], port["shape"]) == ("a,b", [5, 2, 6, 6])


def test_a_shape_that_differs_from_the_irs_own_stops_a_run(ts):
    model = classifier_ir().save(ts.folder)
    model.write_text(model.read_text().replace("same_upper", "valid"))
    assert "it gives 1x4x3x3, but we would compute 1x4x2x2" in ts.error("--open", model, "run")


def test_bad_ir_names_the_cause(ts):
    model = classifier_ir().save(ts.folder)
    text = model.read_text()
    (ts.folder / "entity.txt").write_text("leaked")
    doctype = '<!DOCTYPE net [<!ENTITY e SYSTEM "entity.txt">]>\n<net '
    for content, cause in [
        (text[:400], "truncated, or not XML"),
        ("<html/>", "not OpenVINO IR"),
        (text.replace('version="11"', 'version="7"'), "version 7, not 10 or 11"),
        (text.replace("<net ", doctype).replace("<dim>6", "<dim>&e;"), "entities are not loaded"),
        (text.replace('from-layer="0"', 'from-layer="99"'), "layer 99, which isn't there"),
        (text.replace('"0" from-port="0"', '"3" from-port="2"'), "has a cycle"),
        (text.replace('layer id="1"', 'layer id="0"'), "port 0:0 are given a value twice"),
        (text.replace('to-layer="3"', 'to-layer="77"'), "no edge leads to its port 0"),
        (text.replace('offset="0"', 'offset="-1"'), "its offset"),
        (text.replace('size="144"', 'size="140"'), "wrong size"),
    ]:
        model.write_text(content)
        assert cause in ts.error("open", model)
    model.write_text(text)
    (ts.folder / "model.bin").write_bytes(b"short")
    assert "model.bin has only 5" in ts.error("open", model)


def test_coverage_says_what_an_entry_assumes(ts, fixtures):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.relu(net.conv(net.input(1, 16, 8, 8), 16)), 16, 3))
    intel = ["--device", fixtures / "profiles" / "intel.json", "--catalog", "cldnn"]
    spec = "conv in=1x16x8x8 out=16 k=1 bias=no act=relu out_pad=y1:1,x1:1"
    units, key = (
        ts.json(*intel, "device", "show")["compute_units"],
        ts.json(*intel, "explain", spec),
    )
    (ts.folder / "c.json").write_text(f'{{"{units}": {{"{key["hash"]}": ["some_kernel", 2]}}}}')
    coverage = ts.json(*intel, "--cache", "c.json", "--open", model, "model", "coverage")
    (match,), others = column(coverage, "matches")
    assert (coverage["covered"], match["kernel"], match["index"], others) == (
        1,
        "some_kernel",
        2,
        [],
    )
    assert match["assumptions"] == ["input bfyx", "output bfyx padded y1:1,x1:1"]
    text = ts.text(*intel, "--cache", "c.json", "--open", model, "model", "coverage")
    assert "some_kernel 2  input bfyx, output" in text and "no entry\n\n1 of 2 layers have" in text
    listing = ts.json(*intel, "--cache", "c.json", "--open", model, "layers")
    assert column(listing, "matches") == [[match], []] and "1 of the 2" in listing["notes"][0]


def test_coverage_finds_an_entry_for_a_layer_that_was_fused_less(ts, fixtures):
    net = Onnx()
    x = net.input(1, 16, 8, 8)
    model = net.save(ts.folder, net.relu(net.add(net.batch_norm(net.conv(x, 16)), x)))
    intel = ["--device", fixtures / "profiles" / "intel.json", "--catalog", "cldnn"]
    key = ts.json(*intel, "explain", "conv in=1x16x8x8 out=16 k=1 bias=no")["hash"]
    units = ts.json(*intel, "device", "show")["compute_units"]
    (ts.folder / "c.json").write_text(f'{{"{units}": {{"{key}": ["some_kernel", 2]}}}}')
    coverage = ts.json(*intel, "--cache", "c.json", "--open", model, "model", "coverage")
    ((match,),) = column(coverage, "matches")
    assert match["assumptions"][2:] == [
        "the residual is not in the key",
        "the activation is not fused",
        "the bias is not fused",
    ]


@pytest.mark.parametrize(
    "name, convolutions, products",
    [("bvlc_alexnet", 5, 3), ("inception_v1", 57, 1), ("resnet50", 53, 1), ("shufflenet", 49, 1),
     ("squeezenet", 26, 0)],
)  # fmt: skip
def test_onnxs_light_networks(layers, shared, name, convolutions, products):
    listing = layers(shared / "models" / f"light_{name}.onnx")
    kinds = column(listing, "kind")
    assert (kinds.count("conv") + kinds.count("conv_eltwise")) == convolutions
    assert (kinds.count("fc"), listing["unsupported"]) == (products, [])
    assert all(column(listing, "kernel"))


def test_the_program_links_no_cpp_runtime_that_could_shut_out_a_drivers_own(ts):
    linked = subprocess.run(["ldd", ts.program], capture_output=True, text=True, check=True).stdout
    # The sanitizers bring one.
    assert "libxml2" not in linked and ("libstdc++" not in linked or "libubsan" in linked)
