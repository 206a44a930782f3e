/* The terms of an Einsum equation. */
#pragma once

#include "tensor/tensor.h"

/* The subscripts of one operand or of the output. */
typedef struct {
	unsigned char letters[MAX_RANK];
	int count;
	int ellipsis; /* the number of letters before the ellipsis, or -1 if there is none */
} Subscripts;

/* Advances `*cursor` to the next "," or "->", or to the end of the equation. */
Subscripts read_subscripts(const char **cursor);
