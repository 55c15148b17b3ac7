"""Networks of the kinds that people deploy, in PyTorch, each with example inputs by name.

Nothing is downloaded: weights are random, and so are the biases, gains and statistics that
PyTorch starts at 0 or 1, which would hide a wrong layer.
"""

import timm
import torch
import transformers
from torch import nn
from torch.nn import functional


def image(size, features=3):
    return {"image": torch.randn(1, features, size, size)}


class Hidden(nn.Module):
    """A transformers encoder that returns one tensor."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, *inputs):
        return self.network(*inputs).last_hidden_state


class DecodingStep(nn.Module):
    """One token in, with each layer's past keys and values; logits and the present ones out."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, token, mask, position, *past):
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = self.network(
            token, attention_mask=mask, position_ids=position, past_key_values=cache
        )
        return result.logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))


def decoding_step(network, heads, head_size, layers=2, past=15):
    mask = torch.ones(1, past + 1, dtype=torch.int64)
    mask[0, :3] = 0
    inputs = {"token": torch.tensor([[417]]), "mask": mask, "position": torch.tensor([[past - 3]])}
    for layer in range(layers):
        for part in ("key", "value"):
            inputs[f"past_{part}_{layer}"] = torch.randn(1, heads, past, head_size)
    return DecodingStep(network), inputs


def gpt2(attention="sdpa"):
    sizes = dict(n_embd=128, n_head=4, n_layer=2, vocab_size=1000, bos_token_id=1, eos_token_id=1)
    config = transformers.GPT2Config(**sizes, attn_implementation=attention)
    return decoding_step(transformers.GPT2LMHeadModel(config), 4, 32)


def llama(attention="sdpa"):
    config = transformers.LlamaConfig(
        hidden_size=256,
        intermediate_size=688,
        num_attention_heads=8,
        num_key_value_heads=2,
        num_hidden_layers=2,
        vocab_size=1000,
        attn_implementation=attention,
    )
    return decoding_step(transformers.LlamaForCausalLM(config), 2, 32)


def whisper_encoder():
    config = transformers.WhisperConfig(attn_implementation="sdpa")  # the tiny model's sizes
    encoder = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    return Hidden(encoder), {"mel": torch.randn(1, 80, 3000)}


def bert(**sizes):
    config = transformers.BertConfig(**sizes, attn_implementation="sdpa")
    mask = (torch.arange(128) < 100).long()[None]
    inputs = {"tokens": torch.randint(config.vocab_size, (1, 128)), "mask": mask}
    return Hidden(transformers.BertModel(config, add_pooling_layer=False)), inputs


def convolution(inputs, outputs, stride=1, activation=nn.ReLU):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), activation()
    )


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(convolution(*pair) for pair in ((3, 16), (16, 32), (32, 64)))
        self.up = nn.ModuleList(convolution(*pair) for pair in ((96, 32), (48, 16)))
        self.head = nn.Conv2d(16, 2, 1)

    def forward(self, x):
        skips = [self.down[0](x)]
        for block in self.down[1:]:
            skips.append(block(functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for block, corners in zip(self.up, (True, False), strict=True):
            skip = skips.pop()
            x = functional.interpolate(x, skip.shape[2:], mode="bilinear", align_corners=corners)
            x = block(torch.cat([skip, x], 1))
        return self.head(x)


class GroupNormDecoder(nn.Module):
    """As in latent diffusion: residual blocks, one head of attention, and upsampling."""

    def __init__(self, width=64):
        super().__init__()
        self.first = nn.Conv2d(4, width, 3, padding=1)
        self.blocks = nn.ModuleList(self.block(width, width) for _ in range(3))
        self.norm = nn.GroupNorm(8, width, 1e-6)
        self.project = nn.Linear(width, 3 * width)
        self.last = self.block(width, 3)

    @staticmethod
    def block(inputs, outputs):
        return nn.Sequential(
            nn.GroupNorm(8, inputs, 1e-6), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, padding=1)
        )

    def forward(self, x):
        x = self.first(x)
        tokens = self.norm(x).flatten(2).transpose(1, 2)[:, None]
        attended = functional.scaled_dot_product_attention(*self.project(tokens).chunk(3, -1))
        x = x + attended[:, 0].transpose(1, 2).reshape(x.shape)
        for block in self.blocks[:-1]:
            x = functional.interpolate(x + block(x), scale_factor=2.0)
        return self.last(x + self.blocks[-1](x))


class Detector(nn.Module):
    """As in recent YOLOs: split blocks, boxes from a softmax over bins, and the best by TopK."""

    classes, bins, kept = 20, 16, 100

    def __init__(self):
        super().__init__()
        sizes = ((3, 16), (16, 32), (32, 64))
        self.stem = nn.Sequential(*(convolution(*pair, 2, nn.SiLU) for pair in sizes))
        self.inner = convolution(32, 32, 1, nn.SiLU)
        self.mix = convolution(96, 64, 1, nn.SiLU)
        self.down = convolution(64, 64, 2, nn.SiLU)
        self.head = nn.Conv2d(64, 4 * self.bins + self.classes, 1)

    def forward(self, x):
        left, right = self.stem(x).chunk(2, 1)
        fine = self.mix(torch.cat([left, right, right + self.inner(right)], 1))
        cells = torch.cat([self.head(level).flatten(2) for level in (fine, self.down(fine))], 2)
        bins, scores = cells.split([4 * self.bins, self.classes], 1)
        shares = bins.reshape(1, 4, self.bins, -1).softmax(2)
        boxes = (shares * torch.arange(self.bins).reshape(1, 1, -1, 1)).sum(2).transpose(1, 2)
        scores, places = (8 * scores).sigmoid().transpose(1, 2).flatten(1).topk(self.kept)
        boxes = boxes.gather(1, (places // self.classes)[..., None].repeat(1, 1, 4))
        return torch.cat([boxes, scores[..., None], (places % self.classes)[..., None].float()], 2)


def super_resolution():
    layers = [nn.Conv2d(3, 32, 5, padding=2), nn.Tanh(), nn.Conv2d(32, 48, 3, padding=1)]
    return nn.Sequential(*layers, nn.PixelShuffle(4)), image(128)


def inception():
    """timm's random weights would take its outputs to 1e11, beyond f16."""
    network = timm.create_model("inception_v3")
    for module in network.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight)
    return network, image(299)


def from_timm(name, size=224, **options):
    return lambda: (timm.create_model(name, **options), image(size))


NETWORKS = {
    "vit_tiny": from_timm("vit_tiny_patch16_224"),
    "vit_shallow": from_timm("vit_tiny_patch16_224", 64, img_size=64, depth=2),
    "swin": from_timm("swin_tiny_patch4_window7_224", 112, img_size=112, depths=(2, 2, 2)),
    "convnext": from_timm("convnext_atto", 96, depths=(1, 1, 2, 1), conv_mlp=False),
    "whisper_encoder": whisper_encoder,
    "gpt2": gpt2,
    "llama": llama,
    "llama_eager": lambda: llama("eager"),
    "unet": lambda: (UNet(), image(70)),
    "group_norm_decoder": lambda: (GroupNormDecoder(), image(16, 4)),
    "detector": lambda: (Detector(), image(160)),
    "super_resolution": super_resolution,
    "resnet18": from_timm("resnet18"),
}
# Too large to check in passing; the comparison with torch.compile uses them.
LARGE_NETWORKS = {
    "resnet50": from_timm("resnet50"),
    "mobilenetv3": from_timm("mobilenetv3_large_100"),
    "efficientnet_b0": from_timm("efficientnet_b0"),
    "vit_base": from_timm("vit_base_patch16_224"),
    "bert_base": bert,
    "mobilenetv2": from_timm("mobilenetv2_100"),
    "resnext50": from_timm("resnext50_32x4d"),
    "densenet121": from_timm("densenet121"),
    "inception_v3": inception,
    "convnext_tiny": from_timm("convnext_tiny"),
    "swin_tiny": from_timm("swin_tiny_patch4_window7_224"),
}


def create(name):
    """The network in evaluation mode, and its inputs."""
    torch.manual_seed(1)
    network, inputs = (NETWORKS | LARGE_NETWORKS)[name]()
    with torch.no_grad():
        for key, tensor in network.state_dict().items():
            if tensor.dim() == 1 and tensor.is_floating_point():
                gain = key.endswith(("weight", "gamma", "running_var"))
                tensor.uniform_(*((0.6, 1.2) if gain else (-0.2, 0.2)))
    return network.eval(), inputs
