/* The checks before and after every lowering. */
#pragma once

#include "lower/lower.h"

/* Refuses an op whose operands don't match its definition. */
void check_operands(const Op *op);
/* Refuses an op with an argument that the lowering has neither read nor explicitly ignored. */
void check_all_read(Op *op);
