/* The functions of roi.h as Loop nodes, for targets that lack the ops. */
#pragma once

#include "decompose/roi.h"

Value *emit_roi_align_as_loop(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio,
                              bool is_aligned);
Value *emit_roi_pool_as_loop(Builder *builder, Value *x, const RoiParams *regions);
