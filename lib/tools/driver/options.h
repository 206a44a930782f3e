/* The three command lines of pir2onnx: its own, p2o's and Paddle2ONNX's. */
#pragma once

#include "cli/command.h"
#include "tools/driver/convert.h"

Conversion parse_conversion(int argc, char **argv);
/* The options that decide the output, which the C library accepts too. They set the fields of `conversion`. */
const Option *list_conversion_options(Conversion *conversion);
/* Sets the options that others imply. An invalid combination is a usage error. */
void check_conversion(Conversion *conversion);
