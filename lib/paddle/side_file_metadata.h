/* The model metadata in the YAML tree of a side file. */
#pragma once

#include "storage/source.h"
#include "json/json.h"

/* Appends the keys that the stb_ds array `metadata` lacks. A value that can't be encoded is left out with a notice. */
void extract_metadata(const Json *root, const char *file_name, Metadata **metadata);
/* 0 if there is no character dictionary. */
int count_dictionary_entries(const Json *root);
