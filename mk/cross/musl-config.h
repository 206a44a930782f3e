/* What musl's mathematical functions need from the rest of musl. */
#define hidden
#undef __FP_FAST_FMA

#include "math-names.h"

#include <math.h>

#if __has_include(<bits/alltypes.h>) || defined __GLIBC__
#include <endian.h>
#else
#define __LITTLE_ENDIAN 1234
#define __BYTE_ORDER __LITTLE_ENDIAN
#endif

/* glibc's math.h declares these names with other parameters. */
#define __cos musl_cos
#define __sin musl_sin
#define __tan musl_tan
#define __cosl musl_cosl
#define __sinl musl_sinl
#define __tanl musl_tanl
