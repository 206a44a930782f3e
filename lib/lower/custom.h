/* Paddle ops that --custom-op maps to the ops of a runtime plugin. */
#pragma once

#include "lower/lower.h"

/* Raises a usage error unless `mapping` has the form PADDLE_OP=DOMAIN:OP. */
void check_custom_op(const char *mapping);
/* The definition of an op that `options` maps, or nullptr. */
const PaddleOpDef *find_custom_op_def(const LowerOptions *options, const char *name);
