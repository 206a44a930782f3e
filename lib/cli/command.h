/* The command line: one table gives a program its parsing and its --help. */
#pragma once

#include "base/base.h"

/* Exactly one of `flag`, `text` and `texts` is set. */
typedef struct {
	const char *name;
	char letter;
	const char *placeholder; /* what --help calls the value */
	const char *help;        /* nullptr hides the option */
	bool *flag;
	const char **text;
	const char ***texts; /* an stb_ds array: the option can repeat */
} Option;

typedef struct {
	const char *name;
	const char *synopsis; /* what follows the name in the usage line */
	const char *summary;
	const Option *options; /* ends with {}; can be nullptr */
	int max_operands;
} Command;

/* Handles --help and --version, and returns the operands, ended by nullptr. */
char **parse_command(const Command *command, int argc, char **argv);
/* Without a command line. `value` is nullptr for a flag. */
void set_named_option(const Option *options, const char *name, const char *value);
/* An integer within bounds, or a usage error that names `option`. */
int64_t parse_option_number(const char *option, const char *text, int64_t min, int64_t max);
