import paddle

from harness import N, case, f32, f64

for equation, specs in {
    "bhid,bhjd->bhij": [f32(N, 2, (3, 4), 5), f32(N, 2, (4, 2), 5)],
    "bhwc,hkc->bhwk": [f32(N, 3, 4, 5), f32(3, 2, 5)],
    "bhwc,wkc->bhwk": [f32(N, 3, 4, 5), f32(4, 2, 5)],
    "ij,ik->ijk": [f32(1, 3), f32(4, N)],
    "ij->ji": [f32(N, 3)],
    "ij->": [f32(N, 3)],
    "ii->i": [f32((3, 4), (3, 4))],
    "ibi->b": [f32(3, N, 3)],
    "i,j->ij": [f32(N), f32(4)],
    "i,i": [f64((3, 4)), f64((3, 4))],
    "ij,jk": [f32(N, 3), f32(3, 4)],
    "abc,dcb->da": [f32(N, 3, 4), f32(5, 4, 3)],
    "ab,cd->a": [f32(N, 3), f32(2, 4)],
    "...ij,...jk->...ik": [f32(N, 2, 3, 4), f32(2, 4, 5)],
    "bij,bjk->bik": [f32(N, 3, 4), f32(1, 4, 5)],
    "ij,jk,kl->li": [f32(N, 3), f32(3, 4), f32(4, 2)],
}.items():
    case("einsum", lambda *operands: paddle.einsum(equation, *operands), *specs)
