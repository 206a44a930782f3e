/* Formats the inventory as text. It is derived from the JSON report, so the two always agree. */
#include "tools/inventory/inventory.h"

constexpr int LINE_WIDTH = 100;
constexpr int INDENT = 14;

/* The result is safe to print on a terminal. */
static const char *format_member(const Json *object, const char *key)
{
	const Json *value = json_get_member(object, key);

	if (!value || json_is(value, JSON_NULL))
		return "-";
	return escape_string(json_is(value, JSON_STRING) ? value->text : json_serialize(value));
}

/* Strings, or the members of an object as "name count", wrapped under a heading. */
static void write_list(FILE *file, const char *heading, const Json *list)
{
	int column = fprintf(file, "  %-*s", INDENT - 2, heading);
	bool is_first = true;

	for_each_json(item, list) {
		const char *text =
		        escape_string(list->kind == JSON_OBJECT ? format("%s %s", item->key, item->text) : item->text);

		if (!is_first && column + (int)strlen(text) + 2 > LINE_WIDTH)
			column = fprintf(file, ",\n%*s", INDENT, "") - 2;
		else if (!is_first)
			column += fprintf(file, ", ");
		column += fprintf(file, "%s", text);
		is_first = false;
	}
	fputs(is_first ? "none\n" : "\n", file);
}

static void write_named_types(FILE *file, const char *heading, const Json *values)
{
	for_each_json(value, values)
		fprintf(file, "  %-*s%s %s%s\n", INDENT - 2, heading, format_member(value, "name"),
		        format_member(value, "dtype"), format_member(value, "shape"));
}

static void write_details(FILE *file, const Json *model, bool lists_scopes)
{
	write_named_types(file, "input", json_get_member(model, "inputs"));
	write_named_types(file, "output", json_get_member(model, "outputs"));
	write_list(file, "ops", json_get_member(model, "op_counts"));
	if (lists_scopes)
		write_list(file, "scopes", json_get_member(model, "struct_names"));
	else
		fprintf(file, "  %-*s%d (--scopes lists them)\n", INDENT - 2, "scopes",
		        json_get_length(json_get_member(model, "struct_names")));
	for_each_json(subgraph, json_get_member(model, "subgraph_targets")) {
		fprintf(file, "  %-*s%s: %s ops\n", INDENT - 2, "target", format_member(subgraph, "id"),
		        format_member(subgraph, "op_count"));
		write_list(file, "", json_get_member(subgraph, "op_counts"));
	}
	for_each_json(blocker, json_get_member(model, "blockers"))
		fprintf(file, "  %-*s%s x%s, line %s %s: %s\n", INDENT - 2, "blocked by", format_member(blocker, "op"),
		        format_member(blocker, "count"), format_member(blocker, "line"),
		        format_member(blocker, "scope"), format_member(blocker, "reason"));
}

static void write_overview(FILE *file, const Json *models)
{
	int width = (int)strlen("MODEL");

	for_each_json(model, models)
		width = (int)max_int(width, (int64_t)strlen(format_member(model, "model")));
	fprintf(file, "%-*s  %7s  %5s  %10s  %12s  %-8s  %s\n", width, "MODEL", "OPS", "TYPES", "PARAMETERS", "BYTES",
	        "CONVERTS", "LOWEST OPSET");
	for_each_json(model, models)
		fprintf(file, "%-*s  %7s  %5d  %10s  %12s  %-8s  %s\n", width, format_member(model, "model"),
		        format_member(model, "op_count"), json_get_length(json_get_member(model, "op_counts")),
		        format_member(model, "parameter_count"), format_member(model, "parameter_bytes"),
		        json_is(json_get_member(model, "converts"), JSON_TRUE) ? "yes" : "no",
		        format_member(model, "lowest_opset"));
}

void write_table(const Json *report, bool lists_scopes, Stream output)
{
	const Json *models = json_get_member(report, "models"), *summary = json_get_member(report, "summary");
	FILE *file = output.file;

	for_each_json(model, models) {
		fprintf(file, "%s\n", format_member(model, "model"));
		if (json_get_string(json_get_member(model, "error")))
			fprintf(file, "  %-*s%s\n", INDENT - 2, "unreadable", format_member(model, "error"));
		else
			write_details(file, model, lists_scopes);
		fputc('\n', file);
	}
	for_each_json(target, json_get_member(report, "subgraph_targets")) {
		fprintf(file, "target %s (%s)%s\n", format_member(target, "id"), format_member(target, "label"),
		        json_is(json_get_member(target, "currently_covered"), JSON_TRUE) ? "" : ": not covered");
		for_each_json(model, json_get_member(target, "covered_by_models"))
			fprintf(file, "  %-*s%s: %s ops\n", INDENT - 2, "covered by", format_member(model, "model"),
			        format_member(model, "op_count"));
		fputc('\n', file);
	}
	write_overview(file, models);
	fprintf(file,
	        "\nAt opset %s, %s of %d convert. "
	        "They cover %s of %s implemented ops, and %s of %s subgraph targets.\n",
	        format_member(summary, "opset"), format_member(summary, "converting_model_count"),
	        json_get_length(models), format_member(summary, "covered_operator_target_count"),
	        format_member(summary, "implemented_operator_target_count"),
	        format_member(summary, "covered_subgraph_target_count"),
	        format_member(summary, "implemented_subgraph_target_count"));
}
