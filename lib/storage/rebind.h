/* The --weights option of the stages that read a stored stream. */
#pragma once

#include "storage/source.h"

/*
 * Points the weight files at their copy `path`, or at their copies in the directory `path`. A side file follows if it
 * was in the same archive, or has a copy beside them. Both lists are stb_ds arrays.
 */
void rebind_source_files(SourceFile **weight_files, SourceFile *side_files, const char *path);
