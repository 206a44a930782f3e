/* The general form of read_program() and read_program_to_edit(). */
#pragma once

#include "pir/program.h"
#include "storage/file_type.h"

/* What is retained of each line for write_program(). A tree is three times the size of its text. */
typedef enum { RETAIN_NOTHING, RETAIN_TEXT, RETAIN_TREES } LineRetention;

Program *read_op_stream(const PeekedInput *input, LineRetention retention);
