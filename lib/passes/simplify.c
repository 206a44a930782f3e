#include "passes/simplify.h"

#include "passes/loop/control.h"
#include "passes/rewriter/annotations.h"

constexpr int MAX_ROUNDS = 8; /* a round can enable a pattern by removing the other uses of a value */

static const RewritePattern *const tables[] = {
	fold_rewrites,           noop_rewrites,   shape_fold_rewrites, layout_rewrites, concat_slice_rewrites,
	sink_broadcast_rewrites, fuse_rewrites,   fuse_pad_rewrites,   einsum_rewrites, fuse_affine_rewrites,
	merge_affine_rewrites,   branch_rewrites, matmul_rewrites,     nullptr,
};

void simplify_model(Model *model, bool is_tracing)
{
	const Type *output_types = annotate_outputs(model);
	Rewriter *rewriter = rewriter_new(model, &default_target, tables, is_tracing);

	for (int round = 1;; round++) {
		bool has_changed = rewrite_model(rewriter);

		if (round == MAX_ROUNDS || !(simplify_control_flow(rewriter) || has_changed))
			break;
	}
	close_weights(&rewriter->weights);
	restore_output_types(model, output_types);
}
