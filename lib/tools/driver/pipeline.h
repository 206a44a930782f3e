/* The pipeline of filters that gives the same result as a conversion. */
#pragma once

#include "tools/driver/convert.h"

/* A command that a POSIX shell can run. */
const char *format_pipeline(const Conversion *conversion);
