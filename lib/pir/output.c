/* Standard output for a filter that writes an op stream. */
#include "pir/program.h"

#include "os/process.h"

static void write_failure_line(const char *message, const char *shown_on)
{
	Json line = json_make_object();

	json_set(&line, "failed", json_make_string(message));
	json_set(&line, "shown_on", json_make_string(shown_on));
	/* Only complete lines have been written. If the output itself has failed, this write fails silently. */
	os_ignore_closed_pipes();
	printf("%s\n", json_serialize(&line));
	fflush(stdout);
}

Stream open_op_output(void)
{
	if (!os_is_terminal(STDOUT_FD))
		thread_context.forward_failure = write_failure_line;
	return open_standard_output(false);
}
