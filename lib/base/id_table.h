/* Maps ids to pointers. Most count up from 0 or down from it, and are found without hashing, but any id works. */
#pragma once

#include "base/base.h"

typedef struct {
	void **dense; /* ids near 0, by their slot: an stb_ds array that grows only in proportion to `count` */
	struct {
		int64_t key;
		void *value;
	} *sparse;
	size_t count;
} IdTable;

/* 0, -1, 1, -2, 2... */
static inline uint64_t get_id_slot(int64_t id)
{
	return id < 0 ? ~((uint64_t)id << 1) : (uint64_t)id << 1;
}

/* nullptr if the id is not there. */
static inline void *id_find(IdTable *table, int64_t id)
{
	if (get_id_slot(id) < arrlenu(table->dense) && table->dense[get_id_slot(id)])
		return table->dense[get_id_slot(id)];
	return table->sparse ? hmget(table->sparse, id) : nullptr;
}

static inline void id_add(IdTable *table, int64_t id, void *value)
{
	if (get_id_slot(id) > 4 * ++table->count + 1024) {
		hmput(table->sparse, id, value);
		return;
	}
	while (arrlenu(table->dense) <= get_id_slot(id))
		arrput(table->dense, nullptr);
	table->dense[get_id_slot(id)] = value;
}
