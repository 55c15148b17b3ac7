"""The kernels for bytes, on layers that between them take each way of reading the input."""

import pytest

LAYERS = {
    "conv_cpu_int8": [
        "conv_eltwise in=2x16x6x7 out=40 k=3 pad=1 groups=2 "
        "quantized=yes act=relu type=i8 layout=byxf",
        "conv in=1x3x9x9 out=20 k=3 stride=2 pad=1 "
        "quantized=yes weights_zp=yes dynamic=yes type=u8",
    ],
    "conv_int8_tiled": [
        "conv in=2x32x5x5 out=36 k=3 pad=1 quantized=yes weights_zp=yes type=i8 layout=byxf",
    ],
    "conv_cpu_depthwise": [
        "conv in=1x24x6x9 out=24 k=3 pad=1 groups=24 "
        "quantized=yes type=u8 layout=byxf in_pad=y1:1,x1:1",
    ],
}


@pytest.mark.parametrize(
    ("kernel", "layer"), [(kernel, layer) for kernel in LAYERS for layer in LAYERS[kernel]]
)
def test_it_gives_the_nearest_integers(ts, kernel, layer):
    result = ts.json("--force", kernel, "bench", layer)
    assert result["failed"] == 0 and result["layers"][0]["kernel"] == kernel
