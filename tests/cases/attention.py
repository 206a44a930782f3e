import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import N, boolean, case, f16, f32, i64

from ._cuda import add_cuda_case

QUERIES, KEYS = (3, 5), (4, 2)


def compute_attention(q, k, v, bias=None, diagonal=None, scale=None):
    """Query i attends to the keys up to i + diagonal. Its result is zero if there are none."""
    dtype, repeats = q.dtype, q.shape[2] // k.shape[2]
    q, k, v = (x.astype("float32").transpose([0, 2, 1, 3]) for x in (q, k, v))
    scores = q @ k.repeat_interleave(repeats, 1).mT * (scale or q.shape[3] ** -0.5)
    if bias is not None:
        scores += bias
    if diagonal is not None:
        scores += paddle.full(scores.shape[2:], -np.inf).triu(diagonal + 1)
    weights = scores.exp()
    output = weights / weights.sum(-1, keepdim=True).clip(1e-30) @ v.repeat_interleave(repeats, 1)
    return output.transpose([0, 2, 1, 3]).astype(dtype)


def make_qkv_inputs(query_heads=2, key_heads=2, dtype=f32, keys=KEYS):
    return dtype(N, QUERIES, query_heads, 4), dtype(N, keys, key_heads, 4), dtype(N, keys, key_heads, 4)


def add_flash_attention_case(same_as, *specs, name="flash_attn", operands="0 1 2 - -", causal=False, refused=None):
    unused = {"dropout": 0.1, "return_softmax": False, "rng_name": ""}
    add_cuda_case(name, operands, same_as, *specs, causal=causal, is_test=True, refused=refused, **unused)


def add_efficient_attention_case(same_as, *specs, bias="-", **options):
    defaults = {
        "causal": False,
        "scale": -1.0,
        "dropout_p": 0.0,
        "max_seqlen_q": -1,
        "max_seqlen_k": -1,
        "is_test": False,
    }
    add_cuda_case("memory_efficient_attention", f"0 1 2 {bias} - - - -", same_as, *specs, **defaults | options)


def compute_packed_attention(qkv):
    return compute_attention(qkv[:, :, :-2].flatten(2, 3), qkv[:, :, -2], qkv[:, :, -1], diagonal=0)


BIAS = f32(N, 1, QUERIES, KEYS)
for counts in (2, 2), (4, 2), (3, 1):
    add_flash_attention_case(compute_attention, *make_qkv_inputs(*counts))
add_flash_attention_case(compute_attention, *make_qkv_inputs(dtype=f16))
add_flash_attention_case(compute_attention, *make_qkv_inputs(), BIAS, operands="0 1 2 - 3")
add_flash_attention_case(lambda q, k, v: compute_attention(q, k, v, diagonal=0), *make_qkv_inputs(), causal=True)
for groups in 1, 2:
    add_flash_attention_case(
        compute_packed_attention,
        f32(N, QUERIES, groups + 2, 2, 4),
        name="flash_attn_qkvpacked",
        operands="0 - -",
        causal=True,
    )
add_flash_attention_case(
    compute_attention, *make_qkv_inputs(), BIAS, operands="0 1 2 - 3", causal=True, refused="both causal and attn_mask"
)
add_efficient_attention_case(
    compute_attention, *make_qkv_inputs(), dropout_p=0.1, is_test=True, refused="dropout_p is not 0"
)
add_efficient_attention_case(compute_attention, *make_qkv_inputs(), BIAS, bias="3")
add_efficient_attention_case(
    lambda q, k, v: compute_attention(q, k, v, diagonal=0, scale=0.3), *make_qkv_inputs(), causal=True, scale=0.3
)

case("fused_softmax_mask", paddle.incubate.softmax_mask_fuse, f32(N, 2, 8, 32), f32(N, 1, 8, 32))
case(
    "fused_softmax_mask_upper_triangle",
    paddle.incubate.softmax_mask_fuse_upper_triangle,
    f32(N, 2, 32, 32),
    same_as=lambda x: x.exp().tril() / x.exp().tril().sum(-1, keepdim=True),
)


def apply_rotary_embedding(x, sin, cos, is_interleaved):
    if is_interleaved:
        return x * cos + paddle.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(3) * sin
    return x * cos + paddle.concat([-x[..., 2:], x[..., :2]], -1) * sin


def compute_default_tables(length):
    angles = paddle.arange(length, dtype="float32")[:, None, None] * paddle.to_tensor([1, 1, 0.1, 0.1])
    return angles.sin(), angles.cos()


def add_rotary_case(operands, same_as, *specs, result_count=1, is_interleaved=False, time_major=False):
    options = {"use_neox_rotary_style": is_interleaved, "time_major": time_major, "rotary_emb_base": 100.0}
    add_cuda_case("fused_rotary_position_embedding", operands, same_as, *specs, result_count=result_count, **options)


for is_interleaved in True, False:
    add_rotary_case(
        "0 1 - 2 3 -",
        lambda q, k, sin, cos: [apply_rotary_embedding(x, sin, cos, is_interleaved) for x in (q, k)],
        *make_qkv_inputs(2, 1, keys=QUERIES)[:2],
        *[f32(1, QUERIES, 1, 4)] * 2,
        result_count=2,
        is_interleaved=is_interleaved,
    )
    # Tables that are narrower than a head rotate only its first elements. Extra rows are ignored.
    for table in f32(1, 7, 1, 4), f32((3, 6), 4), f32(7, (4, 4)):
        add_rotary_case(
            "0 - - 1 2 -",
            lambda q, *tables: paddle.concat(
                [
                    apply_rotary_embedding(
                        q[..., :4], *(t.reshape([-1, 1, 4])[: q.shape[1]] for t in tables), is_interleaved
                    ),
                    q[..., 4:],
                ],
                -1,
            ),
            f32(N, QUERIES, 2, 8),
            table,
            table,
            is_interleaved=is_interleaved,
        )
add_rotary_case(
    "0 - - 1 2 3",
    lambda q, sin, cos, ids: apply_rotary_embedding(q, sin[ids.T][:, :, None], cos[ids.T][:, :, None], False),
    f32(QUERIES, N, 2, 4),
    *[f32(7, 4)] * 2,
    i64(N, QUERIES, lo=0, hi=6),
    time_major=True,
)
add_rotary_case(
    "0 1 2 - - -",
    lambda *inputs: [apply_rotary_embedding(x, *compute_default_tables(x.shape[1]), True) for x in inputs],
    *make_qkv_inputs(keys=QUERIES),
    result_count=3,
    is_interleaved=True,
)

# What a CPU build exports for the same layers.
self_attention_inputs = make_qkv_inputs(4, 2, keys=QUERIES)
case("softmax", lambda q, k, v: F.scaled_dot_product_attention(q, k, v, training=False), *self_attention_inputs)
case("softmax", lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True), *[f32(2, 3, 2, 4)] * 3)
case("softmax", lambda: nn.MultiHeadAttention(8, 2), f32(N, QUERIES, 8), *[f32(N, KEYS, 8)] * 2, boolean(QUERIES, KEYS))
case("softmax layer_norm", lambda: nn.Transformer(8, 2, 1, 1, 16), f32(N, QUERIES, 8), f32(N, KEYS, 8))
