/* One line on a terminal that shows the progress of slow work. Fast work shows nothing. */
#pragma once

#include "base/base.h"

/* Every function accepts nullptr, which shows nothing. */
typedef struct Progress Progress;

/* Returns nullptr unless stderr is a terminal. An error stops it. */
Progress *progress_start(void);
/* Starts an activity such as "simplifying". If `total_bytes` is not 0, the line has a percentage. */
void progress_set_activity(Progress *progress, const char *activity, int64_t total_bytes);
void progress_add(Progress *progress, int64_t bytes);
/* Erases the line. */
void progress_stop(Progress *progress);

/* As in "16.5 MB". */
const char *format_size(int64_t bytes);
