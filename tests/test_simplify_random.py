"""Seeded random graphs of the ops that onnx-simplify rewrites. DRAWS=3000 makes a long run."""

import os
import random

import numpy as np
import pytest

from simplify_checks import DIM_SETS, build_node_stream, simplify_and_check


class ChainBuilder:
    """Each step reads the previous value. `shape` has a row for each axis, and a column for each of DIM_SETS."""

    def __init__(self, seed, opset):
        self.rng, self.opset, self.lines, self.weights, self.outputs = random.Random(seed), opset, [], {}, []
        self.x, self.shape = "x", np.array([[sizes.get(dim, dim) for sizes in DIM_SETS] for dim in ("n", 4, "h", 2)])

    def add_node(self, op, *inputs):
        self.lines.append(f"v{len(self.lines)} = {op}({', '.join(inputs)})")
        return f"v{len(self.lines) - 1}"

    def add_weight(self, array):
        self.weights[f"w{len(self.weights)}"] = array
        return f"w{len(self.weights) - 1}"

    def add_ints(self, *numbers):
        return self.add_weight(np.int64(numbers))

    def choose_axis(self):
        return self.rng.randrange(len(self.shape))

    def get_static_dim(self, axis):
        return int(self.shape[axis, 0]) if len(set(self.shape[axis])) == 1 else None

    def add_node_with_axes(self, op, axis):
        return (
            self.add_node(op, self.x, self.add_ints(axis))
            if self.opset > 12
            else self.add_node(f"{op}<axes=[{axis}]>", self.x)
        )

    def add_dim(self, axis):
        return self.add_node("Gather", self.add_node("Shape", self.x), self.add_ints(axis))

    def add_operand(self):
        axis = self.choose_axis()
        return self.add_weight(
            (self.rng.choice([1, self.get_static_dim(axis) or 1]),) + (1,) * (len(self.shape) - 1 - axis)
        )

    def apply_unsqueeze(self):
        if len(self.shape) < 6:
            axis = self.rng.randrange(len(self.shape) + 1)
            self.x, self.shape = self.add_node_with_axes("Unsqueeze", axis), np.insert(self.shape, axis, 1, 0)

    def apply_transpose(self):
        permutation = self.rng.sample(range(len(self.shape)), len(self.shape))
        self.x, self.shape = self.add_node(f"Transpose<perm={permutation}>", self.x), self.shape[permutation]

    def apply_reshape(self):
        if (axis := self.choose_axis()) + 1 < len(self.shape):
            sizes = [self.rng.choice([self.add_ints(0), self.add_dim(i)]) for i in range(axis)]
            sizes.append(
                self.rng.choice([self.add_ints(-1), self.add_node("Mul", self.add_dim(axis), self.add_dim(axis + 1))])
            )
            sizes += [self.add_dim(i) for i in range(axis + 2, len(self.shape))]
            self.x = self.add_node("Reshape", self.x, self.add_node("Concat<axis=0>", *sizes))
            self.shape = np.vstack([self.shape[:axis], self.shape[axis : axis + 2].prod(0), self.shape[axis + 2 :]])

    def apply_gather(self):
        if len(self.shape) > 1:
            axis = self.choose_axis()
            self.x = self.add_node(f"Gather<axis={axis}>", self.x, self.add_weight(np.int64(self.rng.choice([0, -1]))))
            self.shape = np.delete(self.shape, axis, 0)

    def apply_slice(self):
        axis, stop = self.choose_axis(), self.rng.choice([1, 3, 2**31 - 1])
        self.x = self.add_node("Slice", self.x, self.add_ints(0), self.add_ints(stop), self.add_ints(axis))
        self.shape = self.shape.copy()
        self.shape[axis] = np.minimum(self.shape[axis], stop)

    def apply_concat(self):
        axis = self.choose_axis()
        self.x = self.add_node(f"Concat<axis={axis}>", self.x, self.rng.choice([self.x, self.add_node("Sin", self.x)]))
        self.shape = self.shape.copy()
        self.shape[axis] *= 2

    def apply_expand(self):
        self.apply_unsqueeze()
        repeats = [
            3 if self.get_static_dim(axis) == 1 and self.rng.random() < 0.5 else 1 for axis in range(len(self.shape))
        ]
        self.x, self.shape = (
            self.add_node("Expand", self.x, self.add_ints(*repeats)),
            self.shape * np.array(repeats)[:, None],
        )

    def apply_affine(self):
        op, operands = self.rng.choice(["Add", "Sub", "Mul", "Div"]), [self.x, self.add_operand()]
        self.x = self.add_node(op, *(operands if op == "Div" else self.rng.sample(operands, 2)))

    def apply_constant_of_shape(self):
        fill = self.add_node(
            f"ConstantOfShape<value=float[1] {{{self.rng.randrange(3)}}}>", self.add_node("Shape", self.x)
        )
        if self.rng.random() < 0.5:
            self.x = self.add_node(self.rng.choice(["Add", "Mul", "Max"]), fill, self.x)
        else:
            self.x = self.add_node("Where", self.add_node("Not", self.add_node("Less", self.x, fill)), self.x, fill)

    def apply_linear(self):
        rank = len(self.shape)
        if rank in (3, 4) and (size := self.get_static_dim(1)) and self.rng.random() < 0.7:
            op = self.rng.choice(["Conv", "ConvTranspose"])
            self.x = self.add_node(
                f"{op}<pads={[1] * (2 * rank - 4)}>", self.x, self.add_weight((size, size) + (3,) * (rank - 2))
            )
        elif size := self.get_static_dim(-1):
            self.x = self.add_node("MatMul", self.x, self.add_weight((size, size)))

    def add_output(self):
        self.outputs.append((self.add_node("Identity", self.x), len(self.shape)))

    def generate_text(self):
        steps = [
            self.apply_affine,
            self.apply_affine,
            self.apply_concat,
            self.apply_expand,
            self.apply_constant_of_shape,
            self.add_output,
            self.apply_linear,
            self.apply_reshape,
            self.apply_gather,
            self.apply_slice,
            self.apply_transpose,
            self.apply_unsqueeze,
        ]
        for step in self.rng.choices(steps, k=9):
            step()
        self.add_output()
        outputs = ", ".join(f"float[{','.join('?' * rank)}] {name}" for name, rank in self.outputs)
        return f"(float[n,4,h,2] x) => ({outputs}) {{ {' '.join(self.lines)} }}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("DRAWS", "60"))))
def test_random_chain_keeps_its_results(tmp_path, seed):
    opset = (11, 17, 21)[seed % 3]
    chain = ChainBuilder(seed, opset)
    text = chain.generate_text()
    simplify_and_check(build_node_stream(tmp_path, text, opset, **chain.weights))
