"""Random networks that are mostly slices and concatenations, with their right outputs."""

import numpy as np
from networks import Onnx, softmax, windows


class CopyGraph(Onnx):
    def concat(self, parts, axis=1):
        joined = np.concatenate([part.array for part in parts], axis)
        return self.node("Concat", parts, joined, axis=axis)

    def slice(self, x, first, end, axis=1):
        bounds = [np.int64([bound]) for bound in (first, end, axis)]
        return self.node("Slice", [x, *bounds], x.array.take(range(first, end), axis))

    def pool(self, x):
        largest = windows(x.array, 3, 1, (1,) * 4, -np.inf).max((4, 5))
        return self.node("MaxPool", [x], largest, kernel_shape=[3, 3], pads=[1] * 4)

    def softmax(self, x, axis):
        return self.node("Softmax", [x], softmax(x.array, axis), axis=axis)

    def product(self, x):
        other = self.transpose(x, 0, 1, 3, 2)
        square = self.node("MatMul", [x, other], x.array @ other.array)
        return self.node("MatMul", [square, x], square.array @ x.array)


def draw_graph(seed, steps=12):
    """Gives the network and its outputs."""
    net, random = CopyGraph(), np.random.default_rng(seed)
    unit = int(random.choice([16, 16, 4, 3]))
    values = [net.input(int(random.choice([1, 1, 2])), unit, *random.choice([1, 3, 4], 2).tolist())]

    def like(x, axis):
        rest = np.delete(x.array.shape, axis).tolist()
        return [v for v in values[-6:] if np.delete(v.array.shape, axis).tolist() == rest] or [x]

    for _ in range(steps):
        x = values[-1 - min(int(random.geometric(0.5)) - 1, len(values) - 1)]
        b, f, y, w = x.array.shape
        axis = int(random.choice([1, 1, 1, 1, 0, 2, 3]))
        action = random.choice(8, p=[0.25, 0.2, 0.25, 0.06, 0.06, 0.08, 0.04, 0.06])
        if action == 0 or x.array.size > 4000 or len(values) == 1:
            out, k = unit * int(random.integers(1, 4)), int(random.choice([1, 3]))
            values.append(net.softmax(net.conv(x, out, k), 1) if f > 64 else net.conv(x, out, k))
        elif action == 1 and (size := x.array.shape[axis]) > 1:
            cut = unit if axis == 1 and size > unit else int(random.integers(1, size))
            values += [net.slice(x, 0, cut, axis), net.slice(x, cut, size, axis)]
        elif action <= 2:
            parts = like(x, axis)[-int(random.integers(1, 4)) :] + [net.pool(x)]
            order = random.permutation(len(parts)) if random.random() < 0.3 else range(len(parts))
            values.append(net.concat([parts[i] for i in order], axis))
        elif action == 3:
            values.append(net.relu(x))
        elif action == 4:
            values.append(net.add(x, net.pool(x)))
        elif action == 5:
            other = net.softmax(net.reshape(x, b, y, w, f), 3)
            values.append(net.reshape(other, b, f, y, w))
        elif action == 6:
            values.append(net.product(net.softmax(x, 3)))
        else:
            values.append(net.reshape(net.softmax(net.reshape(x, b, -1), 1), b, f, y, w))
    read = {name for node in net.nodes for name in node.input}
    ends = [v for v in values[1:] if v.name not in read or random.random() < 0.05]
    return net, [v if random.random() < 0.3 else net.conv(v, 2) for v in ends]
