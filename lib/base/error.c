#include "base/base.h"

#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>

typedef struct ErrorHandler {
	jmp_buf resume_point;
	ErrorKind kinds;
	const Error *volatile error;
	struct ErrorHandler *outer;
} ErrorHandler;

#define FORMAT_MESSAGE(message, pattern)                                                                               \
	va_list arguments;                                                                                             \
	va_start(arguments, pattern);                                                                                  \
	const char *(message) = vformat(pattern, arguments);                                                           \
	va_end(arguments)

[[noreturn]] static void throw_error(const Error *error)
{
	ErrorHandler *handler = thread_context.error_handler;

	while (handler && !(handler->kinds & error->kind))
		handler = handler->outer;
	/* Every entry point catches all kinds. */
	if (!handler)
		abort();
	handler->error = error;
	longjmp(handler->resume_point, 1);
}

void raise_error_of_kind(ErrorKind kind, const char *pattern, ...)
{
	FORMAT_MESSAGE(message, pattern);
	throw_error(arena_memdup(&(Error){ .kind = kind, .message = message }, sizeof(Error)));
}

void raise_os_error(const char *name)
{
	raise_io_error("%s: %s", name, strerror(errno));
}

void raise_upstream_error(const char *message, const char *shown_on)
{
	Error error = { ERROR_INPUT, format("an earlier stage failed: %s", message), format("%s", message),
		        format("%s", shown_on) };

	throw_error(arena_memdup(&error, sizeof error));
}

void *check_allocation(void *pointer)
{
	static const Error out_of_memory = { .kind = ERROR_FATAL, .message = "out of memory" };

	if (!pointer)
		throw_error(&out_of_memory);
	return pointer;
}

void reraise_error(const Error *error)
{
	if (error)
		throw_error(error);
}

const Error *try_call(ErrorKind kinds, void (*work)(void *context), void *context)
{
	ErrorHandler handler = { .kinds = kinds, .outer = thread_context.error_handler };

	thread_context.error_handler = &handler;
	if (setjmp(handler.resume_point) == 0)
		work(context);
	thread_context.error_handler = handler.outer;
	return handler.error;
}

void print_notice(const char *pattern, ...)
{
	FORMAT_MESSAGE(message, pattern);
	if (thread_context.handle_notice)
		thread_context.handle_notice(thread_context.notice_context, escape_string(message));
}
