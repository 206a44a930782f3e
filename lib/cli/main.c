#include "cli/main.h"

#include "io/output.h"
#include "os/memory.h"
#include "os/process.h"

typedef struct {
	int (*run)(int argc, char **argv);
	int argc;
	char **argv;
	int status;
} MainCall;

typedef struct {
	const char *message, *shown_on;
} Failure;

static void print_message(void *, const char *message)
{
	os_print_error(thread_context.program_name, escape_string(message));
}

/* The stages of one pipeline share a process group, and nearly always a stderr. */
static const char *format_stderr_identity(void)
{
	FileStatus status = os_get_fd_status(STDERR_FD);

	return format("%" PRIx64 ":%" PRIx64 ":%x", status.device, status.inode, (unsigned)os_get_process_group());
}

static void forward_failure(void *context)
{
	const Failure *failure = context;

	thread_context.forward_failure(failure->message, failure->shown_on);
}

/* Returns the exit status. */
static int report_error(const Error *error)
{
	const char *name = thread_context.program_name;

	run_all_cleanups();
	if (error->kind == EARLY_EXIT)
		return 0;
	/* Memory may have run out, so this allocates nothing for an ASCII message. */
	if (error->kind == ERROR_FATAL) {
		print_message(nullptr, error->message);
		return 1;
	}

	Failure failure = { error->upstream_message, format_stderr_identity() };

	if (!error->shown_on || !is_same_string(error->shown_on, failure.shown_on)) {
		const char *message = error->kind == ERROR_USAGE ? format("%s; see '%s --help'", error->message, name)
		                                                 : error->message;

		print_message(nullptr, message);
		failure.message = format("%s: %s", name, escape_string(message));
	}
	/* If the output itself has failed, that has just been reported. */
	os_ignore_closed_pipes();
	if (thread_context.forward_failure)
		(void)try_call(ERROR_ALL, forward_failure, &failure);
	return error->kind == ERROR_USAGE ? 2 : 1;
}

static void call_main(void *context)
{
	MainCall *call = context;

	if (!os_init_process(&call->argc, &call->argv))
		raise_os_error("command line");
	call->status = call->run(call->argc, call->argv);
}

static void set_up_process(void)
{
	thread_context.program_name = "pir2onnx";
	thread_context.handle_notice = print_message;
	/* Once a file is committed, an exit by signal would wrongly say that it wasn't written. */
	thread_context.before_commit = os_block_termination_signals;
	os_install_signal_handlers(remove_uncommitted_outputs, &thread_context);
	os_retain_freed_memory();
}

int run_main(int (*run)(int argc, char **argv), int argc, char **argv)
{
	MainCall call = { .run = run, .argc = argc, .argv = argv };

	set_up_process();

	const Error *error = try_call(ERROR_ALL, call_main, &call);

	return error ? report_error(error) : call.status;
}
