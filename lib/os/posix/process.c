#include "os/process.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdcountof.h>
#include <unistd.h>

#include "os/posix/system.h"

static const int termination_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU };
static void (*termination_callback)(void *argument);
static void *termination_argument;

bool os_init_process(int *, char ***)
{
	return true;
}

int os_get_process_id(void)
{
	return getpid();
}

int os_get_process_group(void)
{
	return getpgrp();
}

static void handle_termination(int number)
{
	termination_callback(termination_argument);
	raise(number);
}

void os_install_signal_handlers(void (*clean_up)(void *argument), void *argument)
{
	struct sigaction action = { .sa_handler = handle_termination, .sa_flags = SA_RESETHAND }, previous;

	termination_callback = clean_up;
	termination_argument = argument;
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&action.sa_mask);
	for (size_t index = 0; index < countof(termination_signals); index++)
		if (sigaction(termination_signals[index], nullptr, &previous) == 0 && previous.sa_handler == SIG_DFL)
			sigaction(termination_signals[index], &action, nullptr);
}

void os_block_termination_signals(void)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	for (size_t index = 0; index < countof(termination_signals); index++)
		sigaddset(&blocked, termination_signals[index]);
	pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
}

void os_ignore_closed_pipes(void)
{
	signal(SIGPIPE, SIG_IGN);
}

static locale_t utf8_locale;

/* Only once, because glibc's newlocale() leaks if LOCPATH is set. */
static void create_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, nullptr);
}

void *os_use_utf8_locale(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_utf8_locale);
	return utf8_locale ? uselocale(utf8_locale) : nullptr;
}

void os_restore_locale(void *previous)
{
	if (previous)
		uselocale(previous);
}
