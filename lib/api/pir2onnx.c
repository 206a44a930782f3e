#include "api/pir2onnx.h"

#include <fenv.h>

#include "os/process.h"
#include "tools/driver/options.h"

typedef struct {
	const char *model, *output;
	const pir2onnx_option *options;
	size_t option_count;
} Request;

static void require_path(const char *parameter, const char *path)
{
	if (!path || is_same_string(path, "-"))
		raise_usage_error("%s must be a path; the library doesn't use the standard streams", parameter);
}

static void run_request(void *context)
{
	const Request *request = context;
	Conversion conversion = { .model = request->model, .output = request->output, .is_quiet = true };
	const Option *options = list_conversion_options(&conversion);

	require_path("model", request->model);
	require_path("output", request->output);
	for (size_t index = 0; index < request->option_count; index++)
		set_named_option(options, request->options[index].name, request->options[index].value);
	check_conversion(&conversion);
	convert_model(&conversion);
}

static pir2onnx_status get_status(const Error *error)
{
	if (!error)
		return PIR2ONNX_OK;
	return error->kind == ERROR_INPUT      ? PIR2ONNX_ERROR_INPUT
	       : error->kind == ERROR_USAGE    ? PIR2ONNX_ERROR_OPTION
	       : error->kind == ERROR_INTERNAL ? PIR2ONNX_ERROR_INTERNAL
	                                       : PIR2ONNX_ERROR_SYSTEM;
}

static void report_message(void *message)
{
	print_notice("%s", (const char *)message);
}

pir2onnx_status pir2onnx_convert(const char *model, const char *output, const pir2onnx_option *options,
                                 size_t option_count, pir2onnx_message_handler *handle_message, void *user_data)
{
	/* A handler that converts again would release this call's memory. */
	if (thread_context.chunks)
		return PIR2ONNX_ERROR_OPTION;

	/* The caller's decimal separator, rounding mode or flush-to-zero would change the result. */
	void *caller_locale = os_use_utf8_locale();
	fenv_t caller_environment;

	fegetenv(&caller_environment);
	fesetenv(FE_DFL_ENV);
	thread_context.handle_notice = handle_message;
	thread_context.notice_context = user_data;

	const Error *error = try_call(ERROR_ALL, run_request, &(Request){ model, output, options, option_count });
	pir2onnx_status status = get_status(error);

	run_all_cleanups();
	/* Formatting a message allocates, which may be what has failed. */
	if (error && try_call(ERROR_ALL, report_message, (void *)error->message) && handle_message)
		handle_message(user_data, "out of memory");
	release_context();
	fesetenv(&caller_environment);
	os_restore_locale(caller_locale);
	return status;
}

const char *pir2onnx_get_version(void)
{
	return VERSION;
}
