# Completes the options of every pir2onnx program from its --help, so that the two can't disagree.
_pir2onnx() {
	local word=$2 previous=$3 choices

	case $previous in
	--opset) choices=$(seq 10 28) ;;
	--sampling) choices="random argmax" ;;
	--runtime) choices="onnxruntime openvino opencv" ;;
	*)
		[[ $word == -* ]] || return 0
		choices=$("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z0-9_-]*' | sort -u)
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _pir2onnx pir2onnx pir-flatten pir-annotate pir-cut pir-inventory pir-verify pir2onnx-nodes \
	onnx-simplify onnx-half onnx-dump onnx-assemble
