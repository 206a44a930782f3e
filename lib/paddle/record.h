/* Tensor records: the contents of a .pdiparams file. */
#pragma once

#include "storage/tensor_file.h"

extern const TensorFormat paddle_record_format;
