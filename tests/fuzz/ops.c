/* Fuzzes the op stream reader, pir-annotate, pir-cut and the lowering. The input length selects the options. */
#include "fuzz.h"

#include "lower/lower.h"
#include "passes/simplify.h"
#include "pir/edit.h"
#include "tools/annotate.h"
#include "tools/cut.h"

static void apply_annotate(Program *program, size_t variant)
{
	static const char *const arguments[] = { "x0=2,3", "x0=n,-1,4", "x0=1,3,h,w" };
	const char **inputs = nullptr;

	if (variant % 8 < countof(arguments))
		arrput(inputs, arguments[variant % 8]);
	annotate_program(program, parse_input_shapes(inputs));
}

static void apply_cut(Program *program, size_t variant)
{
	CutOptions cut = {};
	const char ***lists[] = { &cut.before, &cut.after, &cut.added_outputs, &cut.from };
	const char ***list = lists[variant % countof(lists)];

	if (!arrlen(program->top->ops))
		return;

	const PirOp *op = program->top->ops[variant / 4 % arrlenu(program->top->ops)];
	const char *selectors[] = { op->name, format("%s#1", op->name), *op->scope ? op->scope : "x0",
		                    format("%" PRId64, arrlen(op->results) ? op->results[0]->id : 1) };

	arrput(*list, selectors[variant % 7 % countof(selectors)]);
	if (variant % 5 == 0)
		arrput(cut.renames, "x0=image");
	cut_program(program, &cut);
}

static void read_written_program(void *program)
{
	*(Program **)program = read_program(open_memory_input(get_written_bytes()));
}

static Program *edit_and_reread(Bytes input, void (*edit)(Program *program, size_t variant))
{
	Program *program = read_program_to_edit(open_memory_input(input), input.len / 16 % 2);

	edit(program, input.len / 8);
	write_program(program, open_memory_output());
	call_or_abort(read_written_program, &program);
	return program;
}

void fuzz_input(Bytes input)
{
	size_t mode = input.len % 8;
	LowerOptions options = { .opset = MIN_OPSET + (int)(input.len % (MAX_OPSET - MIN_OPSET + 1)),
		                 .samples_argmax = input.len % 3 == 0 };
	Program *program = mode < 2 ? edit_and_reread(input, mode ? apply_annotate : apply_cut)
	                            : read_program(open_memory_input(input));

	if (mode == 2)
		arrput(options.custom_ops, "relu=plugin:Relu");

	/* Not convert_program(): its search for a higher opset after a refusal would take most of the time. */
	Lowering *lowering = lower_program(program, options);

	for_each(refusal, lowering->refusals)
		format_refusal(refusal);
	if (lowering->refusals || !lowering->fetches)
		return;

	sort_nodes_topologically(lowering->model);

	Model *model = round_trip_model(lowering->model);

	if (mode == 3) {
		simplify_model(model, false);
		round_trip_model(model);
	}
}

Bytes mutate_input(Bytes input)
{
	static const char *const choices[] = { "NCHW",    "NHWC",      "NCDHW",    "NDHWC",   "NCL",
		                               "SAME",    "VALID",     "max",      "avg",     "nearest",
		                               "add",     "mul",       "constant", "reflect", "",
		                               "ij,j->i", "...i->...", "float32",  "int64",   "cf.yield" };
	const char **tokens = nullptr;

	for (size_t i = 0; i < countof(choices); i++)
		arrput(tokens, choices[i]);
	return mutate_json(input, generate_index(3) ? list_paddle_op_names() : tokens);
}
