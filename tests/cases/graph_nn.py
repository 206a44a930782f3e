"""Ops of graph neural networks."""

from paddle import geometric

from harness import N, case, f32, f64, i32, i64

SOURCES, TARGETS = i64.of([0, 1, 2, 0, 3], [3, 3]), i64.of([1, 2, 1, 0, 1], [0, 2])

for pool in geometric.segment_sum, geometric.segment_mean, geometric.segment_max, geometric.segment_min:
    case("segment_pool", lambda x, ids: pool(x, ids), f32((5, 2), 3), i32.of([0, 0, 2, 2, 2], [1, 4]))
case("segment_pool", lambda x, ids: geometric.segment_mean(x, ids), i64(6, 2), i64.of([0, 0, 0, 1, 1, 1]))

for reduce_op in "sum", "mean", "max", "min":
    case("send_u_recv", lambda x, u, v: geometric.send_u_recv(x, u, v, reduce_op), f32((4, 5), 2, N), SOURCES, TARGETS)
case("send_u_recv", lambda x, u, v: geometric.send_u_recv(x, u, v, "mean", 3), i64(4, 6), SOURCES, TARGETS)
case(
    "send_u_recv",
    lambda x, u, v, n: geometric.send_u_recv(x, u, v, "sum", n),
    f64(4),
    SOURCES,
    TARGETS,
    i32.of([6], [0]),
)

for message_op, reduce_op in ("add", "max"), ("mul", "mean"), ("sub", "sum"):
    case(
        "send_ue_recv",
        lambda x, y, u, v: geometric.send_ue_recv(x, y, u, v, message_op, reduce_op),
        f32(4, 2, 1),
        f32((5, 2), 1, 3),
        SOURCES,
        TARGETS,
    )
    case(
        "send_uv", lambda x, y, u, v: geometric.send_uv(x, y, u, v, message_op), f32(4, 3), f32(4, 1), SOURCES, TARGETS
    )
