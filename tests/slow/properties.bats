load ../common

@test "the property tests pass on more generated inputs than make test uses" {
	"$ROOT/tests/run-cases" -j "$(nproc)" -k ', draw [0-9]+\)$' --seed 1 --draws 15
}
