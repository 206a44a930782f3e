"""Cases for ops that a CPU build of Paddle refuses to export."""

from harness import case, set_attributes
from pir_verify.program import get_op_name, get_top_ops


def add_cuda_case(name, operands, same_as, *specs, result_count=1, refused=None, **attributes):
    """Adds a case whose program is one op. `operands` has an input index for each operand, or "-" if it is omitted."""

    def edit(program):
        ops = get_top_ops(program)
        inputs = [op for op in ops if get_op_name(op) == "data"]
        fetches = [op for op in ops if get_op_name(op) == "fetch"][:result_count]
        encoded_operands = [{"%": 0 if token == "-" else inputs[int(token)]["O"][0]["%"]} for token in operands.split()]
        encoded_results = [{"%": fetch["I"][0]["%"], "TT": fetch["O"][0]["TT"]} for fetch in fetches]
        ops[:] = [*inputs, {"#": f"1.{name}", "A": [], "I": encoded_operands, "O": encoded_results}, *fetches]
        set_attributes(name, **attributes)(program)

    case(name, lambda *inputs: [x * 2 for x in inputs], *specs, edit=edit, same_as=same_as, refused=refused)
