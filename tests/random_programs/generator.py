"""Generates a program one statement at a time, and keeps the statements that run on every input set."""

import copy
import itertools
import random
import re

import numpy as np

from .catalog import CATALOG, INTEGER, MASK
from .interpreter import Variable, make_variables, run_statement
from .program import Assignment, Block, Branch, Loop, Program

TEMPLATES = [(*signature, template) for *signature, templates in CATALOG for template in templates]
INPUT_SET_COUNT, MAX_NESTING, ATTEMPTS_PER_STATEMENT = 3, 2, 12


def get_dtype(variable):
    return variable.tensor.dtype.name.lower()


def copy_states(states):
    """Copies the tensors, and preserves aliasing between names."""
    memo = {id(v): Variable(v.tensor.clone(), v.is_exact) for state in states for v in state.values()}
    return [{name: memo[id(variable)] for name, variable in state.items()} for state in states]


class Generator:
    """A state maps the names in scope to their variables. There is one for each input set."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.array_rng = np.random.default_rng(seed)
        self.program = Program(feeds=[{} for _ in range(INPUT_SET_COUNT)])
        self.name_counter = itertools.count()

    def make_name(self, prefix="v"):
        return f"{prefix}{next(self.name_counter)}"

    def generate_array(self, shape, dtype):
        integers = self.array_rng.integers(-4, 4, shape, endpoint=True)
        return np.asarray(integers / 2 if dtype == "float32" else integers, dtype)

    def add_inputs(self):
        rng = self.rng
        small_dims = [0, 1, 2] if rng.random() < 0.5 else [1, 3]
        dynamic_dims = [(rng.randint(2, 5), rng.choice([1, 1, 4]), rng.choice(small_dims)) for _ in range(3)]
        dims = [rng.choice([*dynamic_dims, 1, 2, 3, 4]) for _ in range(4)]
        dims[1] = rng.randint(1, 3)
        for index in range(rng.randint(2, 4)):
            dtype = rng.choice(["float32", "float32", "int64", "int32"]) if index else "float32"
            shape = [dim if rng.random() < 0.8 else 1 for dim in dims[rng.choice([0, 0, 1, 2, 3]) :]]
            self.program.shapes[f"x{index}"] = [None if isinstance(dim, tuple) else dim for dim in shape]
            for set_index, feed in enumerate(self.program.feeds):
                actual_shape = [dim[set_index] if isinstance(dim, tuple) else dim for dim in shape]
                feed[f"x{index}"] = self.generate_array(actual_shape, dtype)
        self.program.shapes["n"] = []
        for feed, trip_count in zip(self.program.feeds, rng.sample([0, 1, 3], 3), strict=True):
            feed["n"] = np.array(trip_count)

    def choose_name(self, state, dtypes, rank=None):
        """Recent values are more likely, so that the program is deep."""
        names = [
            name
            for name, variable in state.items()
            if name[0] in "xv" and get_dtype(variable) in dtypes and rank in (None, variable.tensor.ndim)
        ]
        return names[-1 - int(self.rng.expovariate(0.3)) % len(names)]

    def generate_assignment(self, states):
        rng, state = self.rng, states[0]
        dtypes, rank, traits, template = rng.choice(TEMPLATES)
        operands = {"x": self.choose_name(state, dtypes, rank)}
        # Writing to an input would change the caller's array.
        if "write" in traits and operands["x"][0] == "x":
            raise ValueError
        shape, same_dtype = state[operands["x"]].tensor.shape, [get_dtype(state[operands["x"]])]
        for key, allowed in ("y", same_dtype), ("m", MASK), ("i", INTEGER):
            if f"{{{key}}}" in template:
                operands[key] = self.choose_name(state, allowed)
        axis = rng.randrange(-len(shape), len(shape)) if shape else 0
        fields = operands | {
            "axis": axis,
            "positive_axis": axis % len(shape) if shape else None,
            "perm": rng.sample(range(len(shape)), len(shape)),
            "pads": rng.choices([0, 0, 1, 2], k=2 * len(shape)) or None,
            "channels": shape[1] if len(shape) > 1 else None,
            "columns": shape[-1] if shape else None,
        }

        def substitute(match):
            if not match[1].startswith("w:"):
                return str(fields[match[1]]) if match[1] in fields else rng.choice(match[1].split("|"))
            name = self.make_name("w")
            operands[name] = name
            self.program.parameters[name] = self.generate_array(list(map(int, match[1][2:].split(","))), "float32")
            for target_state in states:
                target_state |= make_variables({name: self.program.parameters[name]})
            return name

        while "{" in template:
            template = re.sub(r"\{([^{}]*)\}", substitute, template)
        return [Assignment(self.make_name(), template, list(operands.values()), traits)]

    def choose_results(self, state, examples):
        return [self.choose_name(state, [get_dtype(example)], example.tensor.ndim) for example in examples]

    def generate_branch(self, states, depth):
        source = self.rng.choice(["n", self.choose_name(states[0], ("float32", *INTEGER))])
        condition = Assignment(self.make_name("c"), f"{source}.sum() > {self.rng.randint(0, 1)}", [source], "step")
        blocks, examples = [], None
        for _ in range(2):
            inner = copy_states(states)
            statements = self.generate_statements(inner, self.rng.randint(0, 4), depth + 1)
            examples = examples or [inner[0][self.choose_name(inner[0], ("float32", *INTEGER))] for _ in range(2)]
            blocks.append(Block(statements, self.choose_results(inner[0], examples)))
        return [condition, Branch([self.make_name(), self.make_name()], condition.target, blocks)]

    def generate_loop(self, states, depth):
        sources = [self.choose_name(states[0], ("float32", *INTEGER)) for _ in range(self.rng.randint(1, 2))]
        # Paddle leaves an initial value undefined after a loop that writes to it, so each is a private copy.
        copies = [Assignment(self.make_name("c"), f"paddle.assign({name})", [name], "exact nan") for name in sources]
        arguments, inner = [self.make_name() for _ in sources], copy_states(states)
        for state in inner:
            state |= {argument: copy.copy(state[name]) for argument, name in zip(arguments, sources, strict=True)}
        statements = self.generate_statements(inner, self.rng.randint(1, 5), depth + 1)
        body = Block(statements, self.choose_results(inner[0], [states[0][name] for name in sources]))
        return [*copies, Loop([self.make_name() for _ in sources], "n", [c.target for c in copies], arguments, body)]

    def try_statements(self, states, depth):
        """Returns a statement and those that compute its operands, or none if it does not run. Updates `states`."""
        control_flow = [self.generate_branch, self.generate_loop]
        is_control_flow = depth < MAX_NESTING and self.rng.random() < 0.04
        try:
            if is_control_flow:
                statements = self.rng.choice(control_flow)(states, depth)
                for state in states:
                    state |= make_variables({k: v for k, v in self.program.parameters.items() if k not in state})
            else:
                statements = self.generate_assignment(states)
            may_write = is_control_flow or "write" in statements[0].traits
            updated = copy_states(states) if may_write else [dict(state) for state in states]
            for state, statement in itertools.product(updated, statements):
                run_statement(statement, state)
        except Exception:
            return []
        states[:] = updated
        return statements

    def generate_statements(self, states, count, depth):
        statements = []
        for _ in range(count * ATTEMPTS_PER_STATEMENT):
            if len(statements) < count:
                statements += self.try_statements(states, depth)
        return statements


def list_operands(block):
    for statement in block.statements:
        match statement:
            case Assignment():
                yield from statement.operands
            case Branch():
                yield from itertools.chain(*map(list_operands, statement.blocks))
            case Loop():
                yield from list_operands(statement.body)
    yield from block.results


def generate_program(seed, has_all_outputs=False):
    generator = Generator(seed)
    generator.add_inputs()
    program = generator.program
    states = [make_variables(feed) for feed in program.feeds]
    program.body.statements = generator.generate_statements(states, generator.rng.randint(20, 45), 0)
    operands = set(list_operands(program.body))
    program.body.results = [name for name in states[0] if name[0] == "v" and (has_all_outputs or name not in operands)]
    program.parameters = {name: array for name, array in program.parameters.items() if name in operands}
    return program
