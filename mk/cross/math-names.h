/* Symbols for musl's mathematical functions. With the usual ones, the linker would prefer the system's or zig's. */
#pragma once

#pragma redefine_extname acos musl_math_acos
#pragma redefine_extname acosh musl_math_acosh
#pragma redefine_extname asin musl_math_asin
#pragma redefine_extname asinh musl_math_asinh
#pragma redefine_extname atan musl_math_atan
#pragma redefine_extname atanh musl_math_atanh
#pragma redefine_extname cos musl_math_cos
#pragma redefine_extname cosh musl_math_cosh
#pragma redefine_extname erf musl_math_erf
#pragma redefine_extname erfc musl_math_erfc
#pragma redefine_extname exp musl_math_exp
#pragma redefine_extname exp2 musl_math_exp2
#pragma redefine_extname expm1 musl_math_expm1
#pragma redefine_extname log musl_math_log
#pragma redefine_extname log1p musl_math_log1p
#pragma redefine_extname pow musl_math_pow
#pragma redefine_extname sin musl_math_sin
#pragma redefine_extname sinh musl_math_sinh
#pragma redefine_extname tan musl_math_tan
#pragma redefine_extname tanh musl_math_tanh
