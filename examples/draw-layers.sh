#!/bin/sh
# Usage: draw-layers.sh MODEL OUT.svg
# Uses Graphviz to draw the ops that depend on an input, with their shapes.
set -eu

graph=$(pir-flatten --no-weights "$1" | pir-annotate | jq -rn '
	def quote_string: "\"" + (gsub("(?<c>[\"\\\\])"; "\\\(.c)") | gsub("\n"; "\\n")) + "\"";

	"digraph { node [shape=box]",
	foreach (inputs | select(.op)) as $op ({node_count: 0, producers: {}};
		.node_count += 1
		| .node_count as $node
		| .producers as $producers
		| .edges = [($op.in // []) | to_entries[] | select($producers["\(.value)"])
			| {from: $producers["\(.value)"], shape: $op.operands[.key].shape}]
		| .is_visible = ($op.op == "data" or .edges != [])
		| if .is_visible then .producers += ([$op.out[] | {"\(.id)": $node}] | add // {}) else . end;
		select(.is_visible)
		| .node_count as $node
		| "\($node) [label=\("\($op.op)\n\($op.scope // $op.attrs.name // "")" | quote_string)]",
			(.edges[] | "\(.from) -> \($node) [label=\(.shape // [] | map(tostring) | join(" x ") | quote_string)]")),
	"}"')

printf '%s\n' "$graph" | dot -Tsvg -o "$2"
