import paddle
from paddle import nn

from harness import N, case, f32, f64, i32, i64, property_test

STEPS = (4, 6)
LAYERS = {"lstm": (nn.LSTM, {}), "gru": (nn.GRU, {}), "tanh": (nn.SimpleRNN, {})}
LAYERS["relu"] = nn.SimpleRNN, {"activation": "relu"}


class Recurrent(nn.Layer):
    """Takes x, then optionally the lengths, then optionally the initial states."""

    def __init__(self, kind, dtype="float32", **options):
        super().__init__()
        layer, layer_options = LAYERS[kind]
        paddle.set_default_dtype(dtype)
        self.layer = layer(3, 5, **layer_options, **options)
        paddle.set_default_dtype("float32")

    def forward(self, x, lengths=None, h=None, c=None):
        return self.layer(x, h if c is None else (h, c), lengths)


def make_state_inputs(kind, dtype, rows):
    return [dtype(rows, N, 5)] * (2 if kind == "lstm" else 1)


for kind in LAYERS:
    case("rnn", lambda: Recurrent(kind), f32(N, STEPS, 3))
    case("rnn", lambda: Recurrent(kind, direction="bidirect", num_layers=2, dropout=0.5), f32(2, 4, 3))
    for dtype in f32, f64:
        case(
            "rnn",
            lambda: Recurrent(kind, dtype.name, direction="bidirect", num_layers=2),
            dtype(N, STEPS, 3),
            i64.of([4, 2], [0, 6, 1]),
            *make_state_inputs(kind, dtype, 4),
        )
case("rnn", lambda: Recurrent("gru", "float64", time_major=True), f64(STEPS, N, 3))
case("rnn", lambda: Recurrent("lstm", num_layers=3), f32(N, STEPS, 3), i32.of([3, 2], [0, 5, 1]))
# These export as loops, which never terminate in Paddle Inference, so eager mode is the reference.
case("while", lambda: Recurrent("lstm", proj_size=2, direction="bidirect"), f32(N, STEPS, 3), quantised=True)
case("while", lambda: nn.RNN(nn.GRUCell(3, 4), is_reverse=True), f32(N, STEPS, 3), quantised=True)
case("while", lambda: Recurrent("lstm", proj_size=2), f32(N, STEPS, 3), i64.of([4, 2], [3, 6, 1]), quantised=True)


@property_test
def rnn_options(rng):
    kind, dtype, layers, direction_count = (
        rng.choice(list(LAYERS)),
        rng.choice([f32, f64]),
        rng.randint(1, 3),
        rng.randint(1, 2),
    )
    options = {"num_layers": layers, "direction": ["forward", "bidirect"][direction_count - 1]}
    extra_inputs = rng.choice(
        [[], [i32(N, lo=0, hi=4)], [i64(N, lo=0, hi=4), *make_state_inputs(kind, dtype, layers * direction_count)]]
    )
    case("rnn", lambda: Recurrent(kind, dtype.name, **options), dtype(N, STEPS, 3), *extra_inputs)


for dtype in f32, f64:
    input_with_nan = dtype.of([[[1, 2, 3], [float("nan"), 0, 1], [-1, 2, 1]]], [[[3, 1, -2], [0, 1, 1]]] * 2)
    case("rnn", lambda: Recurrent("relu", dtype.name), input_with_nan)
