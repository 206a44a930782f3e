#include "tools/lower_options.h"

#include "cli/command.h"
#include "lower/custom.h"

LowerOptions parse_lower_options(const LowerArguments *arguments)
{
	const char *sampling = arguments->sampling ? arguments->sampling : "random";
	LowerOptions options = {
		.opset = DEFAULT_OPSET,
		.raises_opset = arguments->raises_opset,
		.samples_argmax = is_same_string(sampling, "argmax"),
		.custom_ops = arguments->custom_ops,
	};

	if (arguments->opset)
		options.opset = (int)parse_option_number("--opset", arguments->opset, MIN_OPSET, MAX_OPSET);
	if (find_token("random argmax", sampling) < 0)
		raise_usage_error("--sampling takes random or argmax, not '%s'", sampling);
	for_each(mapping, options.custom_ops)
		check_custom_op(*mapping);
	return options;
}
