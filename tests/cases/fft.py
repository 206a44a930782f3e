import paddle
from paddle import as_complex, as_real, fft

from harness import N, case, f32, f64, property_test

LENGTH = (6, 7)

for norm in "backward", "forward", "ortho":
    case("fft_r2c", lambda x: as_real(fft.rfft(x, norm=norm)), f32(N, 12))
    case("fft_r2c", lambda x: as_real(fft.ifft2(x, norm=norm)), f32(N, LENGTH, 4))
    case("fft_c2c", lambda x: as_real(fft.fftn(as_complex(x), axes=[2, 0], norm=norm)), f32(N, 3, 5, 2))
    case("fft_c2r", lambda x: fft.irfft2(as_complex(x), norm=norm), f32(N, 3, LENGTH, 2))
for length in 1, 96, 256, 400, 1031, (300, 9):
    case("fft_r2c", lambda x: as_real(fft.rfft(x, axis=0)), f32(length, N))
    case("fft_c2c", lambda x: as_real(fft.ifft(as_complex(x))), f32(length, 2))
for length in 7, 8, 512, 1025:
    case("fft_c2r", lambda x: fft.hfft(as_complex(x), length), f32(N, 6, 2))
for length in 6, (6, 10), 256:
    case("fft_r2c angle", lambda x: fft.rfft(x).angle(), f32(8, length))
case("fft_r2c fft_c2r", lambda x: fft.irfft(fft.ihfft(x), 9), f64(N, LENGTH))
case("fft_r2c roll", lambda x: fft.fftshift(fft.fft2(x)).abs(), f64(4, 5))
case("fft_r2c", lambda x: as_real(fft.rfft(x)), f32((2, 0), 256))

for normalized in True, False:
    case(
        "stft",
        lambda x, window: as_real(paddle._C_ops.stft(x, window, 8, 3, normalized, True)),
        f32(N, 21),
        f32(8),
    )


def stft_round_trip(x):
    spectrum = paddle.signal.stft(x, 16, 4, win_length=12, normalized=True)
    return paddle.signal.istft(spectrum * spectrum.abs(), 16, 4, win_length=12, normalized=True)


case("frame fft_r2c fft_c2r overlap_add", stft_round_trip, f32(2, 40))


@property_test
def transforms(rng):
    name = rng.choice(["fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn"])
    takes_pairs = name in ("irfftn", "hfftn") or (name in ("fftn", "ifftn") and rng.random() < 0.5)
    dims = [rng.choice([2, 3, 4, 5, (4, 7)]) for _ in range(rng.randint(1, 3))]
    axes, norm = rng.sample(range(len(dims)), rng.randint(1, len(dims))), rng.choice(["backward", "forward", "ortho"])

    def apply_transform(x):
        y = getattr(fft, name)(as_complex(x) if takes_pairs else x, axes=axes, norm=norm)
        return as_real(y) if paddle.is_complex(y) else y

    case("", apply_transform, rng.choice([f32, f64])(*dims, *[2] * takes_pairs))
