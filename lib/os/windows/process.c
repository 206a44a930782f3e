#include "os/process.h"

#include <corecrt_startup.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#include "os/file.h"
#include "os/windows/system.h"

#include <winternl.h>

/* What a POSIX shell reports for SIGPIPE. */
constexpr UINT CLOSED_PIPE_STATUS = 141;

static void (*termination_callback)(void *argument);
static void *termination_argument;
static HANDLE main_thread;
static _Atomic bool is_termination_blocked, ignores_closed_pipes;
/* 0 unless it has been changed. */
static UINT original_code_page;

/* The console outlives the process. */
static void restore_code_page(void)
{
	if (original_code_page)
		SetConsoleOutputCP(original_code_page);
}

static void flush_and_restore_code_page(void)
{
	fflush(nullptr);
	restore_code_page();
}

/* Only the last stage of a pipeline changes the code page, so that no other restores it too early. */
static void prepare_console(void)
{
	DWORD mode;

	if (os_is_terminal(STDOUT_FD)) {
		original_code_page = GetConsoleOutputCP();
		SetConsoleOutputCP(CP_UTF8);
		atexit(flush_and_restore_code_page);
	}
	/* For the escape sequence in the progress line. */
	if (GetConsoleMode(get_handle(STDERR_FD), &mode))
		SetConsoleMode(get_handle(STDERR_FD), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static char *convert_argument(const wchar_t *wide)
{
	int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, nullptr, 0, nullptr, nullptr);
	char *argument = malloc((size_t)size);

	if (argument)
		WideCharToMultiByte(CP_UTF8, 0, wide, -1, argument, size, nullptr, nullptr);
	return argument;
}

bool os_init_process(int *argc, char ***argv)
{
	for (int fd = STDIN_FD; fd <= STDERR_FD; fd++)
		_setmode(fd, _O_BINARY);
	prepare_console();
	if (_configure_wide_argv(_crt_argv_unexpanded_arguments) != 0)
		return false;
	*argc = __argc;
	*argv = (char **)calloc((size_t)*argc + 1, sizeof **argv);
	for (int index = 0; *argv && index < *argc; index++)
		if (!((*argv)[index] = convert_argument(__wargv[index])))
			return false;
	return *argv;
}

int os_get_process_id(void)
{
	return (int)GetCurrentProcessId();
}

/* A shell starts the stages of a pipeline, so they have the same parent. */
int os_get_process_group(void)
{
	PROCESS_BASIC_INFORMATION process = {};

	NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process, nullptr);
	return (int)process.InheritedFromUniqueProcessId;
}

bool os_get_executable_path(char path[MAX_PATH_BYTES])
{
	wchar_t wide[MAX_PATH_BYTES];
	char unresolved[MAX_PATH_BYTES];

	return check_result(GetModuleFileNameW(nullptr, wide, MAX_PATH_BYTES)) && narrow_path(wide, unresolved) &&
	       os_resolve_path(unresolved, path);
}

/* System calls allocate from the heap, so the thread must not be stopped while it holds the heap's lock. */
static void suspend_main_thread(void)
{
	HeapLock(GetProcessHeap());
	SuspendThread(main_thread);
	/* Waits until the thread has stopped. */
	GetThreadContext(main_thread, &(CONTEXT){ .ContextFlags = CONTEXT_CONTROL });
	HeapUnlock(GetProcessHeap());
}

/* Runs on a new thread, for Ctrl-C, Ctrl-Break and a closed console. */
static BOOL WINAPI handle_console_event(DWORD)
{
	suspend_main_thread();
	if (is_termination_blocked) {
		ResumeThread(main_thread);
		return true;
	}
	termination_callback(termination_argument);
	restore_code_page();
	return TerminateProcess(GetCurrentProcess(), CONTROL_C_EXIT);
}

void os_install_signal_handlers(void (*clean_up)(void *argument), void *argument)
{
	termination_callback = clean_up;
	termination_argument = argument;
	main_thread = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, false, GetCurrentThreadId());
	SetConsoleCtrlHandler(handle_console_event, true);
}

void os_block_termination_signals(void)
{
	is_termination_blocked = true;
}

void os_ignore_closed_pipes(void)
{
	ignores_closed_pipes = true;
}

/* A program that only links the library has installed no handlers, and must not be ended. */
void handle_closed_pipe(void)
{
	if (termination_callback && !ignores_closed_pipes)
		TerminateProcess(GetCurrentProcess(), CLOSED_PIPE_STATUS);
}

/* libarchive is configured for UTF-8 in every locale (mk/cross/libarchive-config.h). */
void *os_use_utf8_locale(void)
{
	return nullptr;
}

void os_restore_locale(void *)
{
}
