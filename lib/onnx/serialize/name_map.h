/*
 * Maps names to pointers. Most names end in "_N", with an N that counts up through the model, so they are found by that
 * number: a hash table of a million names would miss the cache at every step.
 */
#pragma once

#include "base/id_table.h"

typedef struct {
	const char *key;
	void *value;
} NameEntry;

/* Zeroed, it is empty. */
typedef struct {
	IdTable numbered;  /* the entry of the first name with each number */
	NameEntry *others; /* an stb_ds map */
} NameMap;

/* nullptr if the name is not there. */
void *name_map_get(NameMap *map, const char *name);
/* The slot for the name's pointer, which is nullptr if the name is new. The text is not copied. */
void **name_map_get_slot(NameMap *map, const char *name);
/* Whether some name ends in "_" and this number. */
bool has_name_number(NameMap *map, int64_t number);
