#include "cli/main.h"
#include "tools/driver/options.h"
#include "tools/driver/pipeline.h"

static int run(int argc, char **argv)
{
	Conversion conversion = parse_conversion(argc, argv);

	if (conversion.prints_pipeline) {
		const char *command = format_pipeline(&conversion);
		Stream output = open_standard_output(false);

		fprintf(output.file, "%s\n", os_is_terminal(STDOUT_FD) ? escape_string(command) : command);
		flush_output(output);
		return 0;
	}
	if (conversion.is_verbose)
		print_notice("equivalent to %s", format_pipeline(&conversion));
	convert_model(&conversion);
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
