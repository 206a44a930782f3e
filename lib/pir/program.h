/* The IR of a Paddle program. pir-ops(5) describes its text form, the op stream. */
#pragma once

#include "io/stream.h"
#include "storage/tensor_file.h"
#include "json/json.h"

/* VAR_NONE is a result that its op doesn't produce. VAR_OTHER has another type, or no recorded type. */
typedef enum { VAR_NONE, VAR_TENSOR, VAR_LIST, VAR_ARRAY, VAR_OTHER } VarKind;

/* The type that Paddle recorded: only a hint, and often wrong near loops. Unknown dims are -1. */
typedef struct VarType {
	VarKind kind;
	DType dtype;
	Ints dims;
	union {
		const struct VarType *items; /* of a list */
		const char *name;            /* of VAR_OTHER, for an OpWriter; nullptr in a Program */
	};
	int item_count;
} VarType;

/* One of Paddle's values: the result of an op, or the argument of a block. */
typedef struct Var {
	int64_t id; /* as in the stream; 0 if a pass created it */
	int index;  /* in Program.vars, and in the side arrays of passes */
	VarType recorded_type;
} Var;

typedef struct Block Block;
/* Source lines are retained only by read_program_to_edit(). */
typedef struct SourceLine SourceLine;

/* All arrays here are stb_ds arrays. */
typedef struct PirOp {
	const char *name;  /* as in the stream: "conv2d", "relu_", "builtin.split" */
	const char *scope; /* "" if it has none */
	int64_t line;
	Var **operands; /* nullptr is an absent operand */
	Var **results;  /* never nullptr, even for VAR_NONE */
	Json attrs;     /* an object */
	Block **blocks;
	const Json *float_attr_names; /* see is_float_attr() */
	SourceLine *source_line;
} PirOp;

struct Block {
	Var **arguments;
	PirOp **ops;
	SourceLine *begin_line, *end_line;
};

typedef struct {
	const char *name; /* of the stream, for messages */
	Block *top;
	Var **vars;
	struct {
		const char *key; /* the parameter's name */
		TensorLocation value;
	} *weight_locations;
	Metadata *metadata;
	SourceFile *side_files;
	SourceFile **weight_files; /* the files that `records` refer to */
	int64_t max_id;
	SourceLine **other_lines; /* the source lines that are neither ops nor block boundaries */
} Program;

/* Standard output, set up so that a failure of this program reaches the next stage. Call it before reading. */
Stream open_op_output(void);
/* Reads and validates an op stream. Each operand is defined before its use, in the same or an enclosing block. */
Program *read_program(Stream input);
Var *create_var(Program *program, VarType recorded);
/* As in "line 12: conv2d in /Net/Conv2D/". */
const char *format_op_location(const PirOp *op);
/* Whether an attribute has a float type, which JSON's number notation doesn't show. Only custom ops need this. */
bool is_float_attr(const PirOp *op, const char *name);
/* For --weights: the weight file or archive has moved to `path`, or the files are in the directory `path`. */
void rebind_weights(Program *program, const char *path);
