/* Searches and lists the op table. */
#include <stdlib.h>

#include "lower/lower.h"

static const PaddleOpDef *find_exact_op_def(const char *name)
{
	for (const PaddleOpDef *const *family = op_families; *family; family++)
		for (const PaddleOpDef *def = *family; def->name; def++)
			if (is_same_string(def->name, name))
				return def;
	return nullptr;
}

const PaddleOpDef *find_op_def(const char *name)
{
	const PaddleOpDef *def = find_exact_op_def(name);
	size_t length = strlen(name);

	if (def || length < 2 || name[length - 1] != '_')
		return def;
	return find_exact_op_def(copy_string(name, length - 1));
}

static void add_in_place_rules(InPlaceRule **rules, const PaddleOpDef *def)
{
	const char *in_place_name = format("%s_", def->name);
	int operand_index = find_operand_index(def, def->in_place);

	arrput(*rules, ((InPlaceRule){ def->name, operand_index }));
	if (find_op_def(in_place_name) == def)
		arrput(*rules, ((InPlaceRule){ in_place_name, operand_index }));
}

const InPlaceRule *list_in_place_rules(void)
{
	InPlaceRule *rules = nullptr;

	for (const PaddleOpDef *const *family = op_families; *family; family++)
		for (const PaddleOpDef *def = *family; def->name; def++)
			if (def->in_place)
				add_in_place_rules(&rules, def);
	return rules;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const PaddleOpDef *)left)->name, ((const PaddleOpDef *)right)->name);
}

PaddleOpDef *list_sorted_op_defs(void)
{
	PaddleOpDef *defs = nullptr;

	for (const PaddleOpDef *const *family = op_families; *family; family++)
		for (const PaddleOpDef *def = *family; def->name; def++)
			arrput(defs, *def);
	qsort(defs, arrlenu(defs), sizeof *defs, compare_names);
	return defs;
}

void list_ops(Stream output)
{
	PaddleOpDef *defs = list_sorted_op_defs();

	for_each(def, defs)
		fprintf(output.file, "%s\t%d\t%s\n", def->name, def->min_opset ? def->min_opset : MIN_OPSET,
		        def->note ? def->note : "");
	flush_output(output);
}
