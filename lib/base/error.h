/* Errors, which unwind with longjmp(), and notices. */
#pragma once

typedef enum : unsigned {
	ERROR_INPUT = 1 << 0,    /* the input is invalid or unsupported. Speculation catches only this kind */
	ERROR_IO = 1 << 1,       /* a file or another resource can't be used, or is not what a stream says */
	ERROR_INTERNAL = 1 << 2, /* a bug */
	ERROR_ANY = ERROR_INPUT | ERROR_IO | ERROR_INTERNAL,
	/* Only the outermost call catches the remaining kinds. */
	ERROR_USAGE = 1 << 3,
	ERROR_FATAL = 1 << 4, /* nothing more may be written, not even a report of the failure */
	EARLY_EXIT = 1 << 5,  /* success, as after --help */
	ERROR_ALL = ~0U,
} ErrorKind;

typedef struct {
	ErrorKind kind;
	const char *message;
	/* For the failure of an earlier stage: its own message, and the identity of the stderr that shows it. */
	const char *upstream_message, *shown_on;
} Error;

/* Ends the innermost try_call() that catches `kind`. */
[[gnu::format(printf, 2, 3), noreturn]] void raise_error_of_kind(ErrorKind kind, const char *pattern, ...);
#define raise_error(...) raise_error_of_kind(ERROR_INPUT, __VA_ARGS__)
#define raise_io_error(...) raise_error_of_kind(ERROR_IO, __VA_ARGS__)
#define raise_internal_error(...) raise_error_of_kind(ERROR_INTERNAL, "internal error: " __VA_ARGS__)
#define raise_usage_error(...) raise_error_of_kind(ERROR_USAGE, __VA_ARGS__)
/* An I/O error that reads "name: " and the description of errno. */
[[noreturn]] void raise_os_error(const char *name);
[[noreturn]] void raise_upstream_error(const char *message, const char *shown_on);
/* Returns `pointer`, unless it is nullptr: then memory has run out. */
void *check_allocation(void *pointer);
/* Does nothing if `error` is nullptr. */
void reraise_error(const Error *error);
/* Runs `work`. Returns nullptr, or the error that ended it if that is one of `kinds`. */
[[nodiscard]] const Error *try_call(ErrorKind kinds, void (*work)(void *context), void *context);

/* Passes a message to the Context's notice handler, with control characters escaped. */
[[gnu::format(printf, 1, 2)]] void print_notice(const char *pattern, ...);
