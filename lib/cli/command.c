#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int FIRST_LONG_CODE = 256;
constexpr int HELP_COLUMN = 30;

[[noreturn]] static void exit_after_printing(void)
{
	if (fflush(stdout) != 0)
		raise_os_error("standard output");
	raise_error_of_kind(EARLY_EXIT, "%s", "");
}

[[noreturn]] static void print_help(const Command *command, Option *options)
{
	printf("Usage: %s %s\n%s\n\n", command->name, command->synopsis, command->summary);
	for_each(option, options) {
		if (!option->help)
			continue;
		int width = printf("  %s--%s%s%s", option->letter ? format("-%c, ", option->letter) : "    ",
		                   option->name, option->flag ? "" : " ", option->flag ? "" : option->placeholder);

		if (width + 2 > HELP_COLUMN) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
	}
	printf("\nThe manual page is %s(1).\n", command->name);
	exit_after_printing();
}

static int get_option_code(const Option *options, const Option *option)
{
	return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - options);
}

static void set_option(const Option *option, const char *value)
{
	if (option->flag)
		*option->flag = true;
	else if (option->text)
		*option->text = value;
	else
		arrput(*option->texts, value);
}

void set_named_option(const Option *options, const char *name, const char *value)
{
	for (const Option *option = options; name && option->name; option++) {
		if (!is_same_string(option->name, name))
			continue;
		if (!option->flag == !value)
			raise_usage_error("option '%s' %s", name, value ? "takes no value" : "needs a value");
		set_option(option, value);
		return;
	}
	raise_usage_error("unknown option '%s'", name ? name : "");
}

static void read_options(Option *options, int argc, char **argv)
{
	struct option *names = NEW_ARRAY(struct option, arrlen(options) + 1);
	const char *letters = ":";

	for_each(option, options) {
		names[option - options] =
		        (struct option){ option->name, !option->flag, nullptr, get_option_code(options, option) };
		if (option->letter)
			letters = format("%s%c%s", letters, option->letter, option->flag ? "" : ":");
	}
	for (int code; (code = getopt_long(argc, argv, letters, names, nullptr)) != -1;) {
		if (code == ':')
			raise_usage_error("option '%s' needs a value", argv[optind - 1]);
		if (code == '?')
			raise_usage_error("unknown option '%s'", optopt && optopt < FIRST_LONG_CODE
			                                                 ? format("-%c", optopt)
			                                                 : argv[optind - 1]);
		for_each(option, options)
			if (code == get_option_code(options, option))
				set_option(option, optarg);
	}
}

static void add_operand(void *operands, const char *path)
{
	arrput(*(char ***)operands, format("%s", path));
}

/* As in a POSIX shell, a pattern without a match is kept. */
static char **expand_wildcards(char **patterns)
{
	char **operands = nullptr;

	for (; *patterns; patterns++) {
		ptrdiff_t previous_count = arrlen(operands);

		os_expand_wildcards(*patterns, add_operand, &operands);
		if (arrlen(operands) == previous_count)
			arrput(operands, *patterns);
	}
	arrput(operands, nullptr);
	return operands;
}

char **parse_command(const Command *command, int argc, char **argv)
{
	bool shows_help = false, shows_version = false;
	Option *options = nullptr;

	thread_context.program_name = command->name;
	for (const Option *option = command->options; option && option->name; option++)
		arrput(options, *option);
	arrput(options, ((Option){ "help", 'h', .help = "show this help", .flag = &shows_help }));
	arrput(options, ((Option){ "version", .help = "show the version", .flag = &shows_version }));
	read_options(options, argc, argv);
	if (shows_help)
		print_help(command, options);
	if (shows_version) {
		printf("%s %s\n", command->name, VERSION);
		exit_after_printing();
	}
	if (argc - optind > command->max_operands)
		raise_usage_error("unexpected argument '%s'", argv[optind + command->max_operands]);
	return command->max_operands == INT_MAX ? expand_wildcards(argv + optind) : argv + optind;
}

int64_t parse_option_number(const char *option, const char *text, int64_t min, int64_t max)
{
	char *end;

	errno = 0;
	int64_t number = strtoll(text, &end, 10);

	if (errno || end == text || *end || number < min || number > max)
		raise_usage_error("%s takes an integer from %" PRId64 " to %" PRId64 ", not '%s'", option, min, max,
		                  text);
	return number;
}
