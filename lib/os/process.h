/* The process: its identity, its signals and its locale. */
#pragma once

#include "os/path.h"

/* Makes the standard streams binary, and replaces the arguments of main() with UTF-8 ones. */
bool os_init_process(int *argc, char ***argv);
int os_get_process_id(void);
/* The stages of one pipeline have the same one. */
int os_get_process_group(void);
bool os_get_executable_path(char path[MAX_PATH_BYTES]);

/*
 * Calls `clean_up`, which must be async-signal-safe, before a signal such as SIGINT ends the process. A closed pipe
 * ends it silently, and a file size limit becomes a write error. On Windows, `clean_up` runs on another thread, while
 * the calling one is suspended.
 */
void os_install_signal_handlers(void (*clean_up)(void *argument), void *argument);
void os_block_termination_signals(void);
/* A closed pipe becomes a write error. */
void os_ignore_closed_pipes(void);

/* Makes the C library of this thread use UTF-8. Returns the argument for os_restore_locale(). */
void *os_use_utf8_locale(void);
void os_restore_locale(void *previous);
