#include "base/base.h"

#include <stdlib.h>

typedef struct Cleanup {
	void (*release)(void *resource);
	void *resource;
	struct Cleanup *next;
} Cleanup;

thread_local Context thread_context = { .arena.is_persistent = true };

/* Not from an arena, since the default one can be replaced and freed in the meantime. */
void add_cleanup(void (*release)(void *resource), void *resource)
{
	Cleanup *cleanup = malloc(sizeof *cleanup);

	if (!cleanup)
		release(resource);
	*(Cleanup *)check_allocation(cleanup) = (Cleanup){ release, resource, thread_context.cleanups };
	thread_context.cleanups = cleanup;
}

static void run_linked_cleanup(Cleanup **link)
{
	Cleanup cleanup = **link;

	free(*link);
	*link = cleanup.next;
	cleanup.release(cleanup.resource);
}

void run_cleanup(void (*release)(void *resource), void *resource)
{
	Cleanup **link = &thread_context.cleanups;

	while (*link && ((*link)->release != release || (*link)->resource != resource))
		link = &(*link)->next;
	if (*link)
		run_linked_cleanup(link);
}

void run_all_cleanups(void)
{
	while (thread_context.cleanups)
		run_linked_cleanup(&thread_context.cleanups);
}

void release_context(void)
{
	run_all_cleanups();
	free_all_arenas();
}

static void clear_flag(void *flag)
{
	*(bool *)flag = false;
}

const char *try_call_in_arena(Arena *arena, void (*work)(void *context), void *context)
{
	Arena outer_arena = thread_context.arena;
	bool is_in_scope = true;

	add_cleanup(clear_flag, &is_in_scope);
	thread_context.arena = *arena;

	const Error *error = try_call(ERROR_ALL, work, context);

	while (is_in_scope)
		run_linked_cleanup(&thread_context.cleanups);
	*arena = thread_context.arena;
	thread_context.arena = outer_arena;
	if (error && !(error->kind & ERROR_ANY))
		reraise_error(error);
	return error ? format("%s", error->message) : nullptr;
}
