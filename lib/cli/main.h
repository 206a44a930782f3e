/* What every program does around its work: signals, messages and the exit status. */
#pragma once

/* Returns the exit status: that of `run`, or 1 after an error, or 2 after a usage error. */
int run_main(int (*run)(int argc, char **argv), int argc, char **argv);
