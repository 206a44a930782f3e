/* All mutable state outside of arguments. Each thread has its own, so conversions can run concurrently. */
#pragma once

#include "base/arena.h"

typedef struct {
	Arena arena;                        /* the default arena */
	struct Chunk *chunks;               /* of all arenas */
	struct ErrorHandler *error_handler; /* the innermost try_call() */
	struct Cleanup *cleanups;           /* the most recent first */
	struct Output *volatile outputs;    /* the uncommitted ones, which a signal handler removes */
	struct UnpackedArchive *unpacked_archives;
	size_t value_count, node_count; /* the next ids in the ONNX IR */

	/* Set by the program. Each may be nullptr. */
	const char *program_name;
	void (*handle_notice)(void *notice_context, const char *message);
	void *notice_context;
	/* Writes a failure to the output stream, so that the user reads one message and not one from each stage. */
	void (*forward_failure)(const char *message, const char *shown_on);
	void (*before_commit)(void);
} Context;

extern thread_local Context thread_context;

static inline Arena *get_default_arena(void)
{
	return &thread_context.arena;
}

/* Registers a resource, so that it is released even after an error. */
void add_cleanup(void (*release)(void *resource), void *resource);
/* Releases a registered resource now. */
void run_cleanup(void (*release)(void *resource), void *resource);
void run_all_cleanups(void);
/* Releases every resource and arena of this thread. No static variable may point into an arena. */
void release_context(void);

/*
 * Runs `work` with `arena` as the default arena, then releases the resources that it registered. Returns nullptr or an
 * error message. The caller copies what it needs, then frees `arena`.
 */
const char *try_call_in_arena(Arena *arena, void (*work)(void *context), void *context);
