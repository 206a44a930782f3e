"""Changes to an exported program, for forms that Paddle's Python API doesn't write."""

from pir_verify.program import get_op_name, get_top_ops, walk_ops

TYPE_TAGS = {bool: "0.a_bool", int: "0.a_i32", float: "0.a_f32", str: "0.a_str", list: "0.a_array"}


def _find_ops(program, name):
    ops = [op for op in walk_ops(get_top_ops(program)) if get_op_name(op) in (name, name + "_")]
    assert ops, f"the export has no {name} to edit"
    return ops


def _encode_attribute(value, old):
    """Keeps the type tag of the attribute `old`. A dict is a complete attribute, such as {"#": "0.a_i64", "D": 1}."""
    if isinstance(value, dict):
        return value
    type_tag = old["#"] if old else TYPE_TAGS[type(value)]
    if type_tag == "0.a_array":
        value = [_encode_attribute(item, old["D"][0] if old and old["D"] else None) for item in value]
    return {"#": type_tag, "D": value}


def set_attributes(name, /, **values):
    """Sets attributes on every op of that name. None removes one."""

    def edit(program):
        for op in _find_ops(program, name):
            old = {entry["N"]: entry["AT"] for entry in op["A"]}
            new = old | {
                key: _encode_attribute(value, old.get(key)) for key, value in values.items() if value is not None
            }
            op["A"] = [{"AT": new[key], "N": key} for key in new if values.get(key, True) is not None]

    return edit


def rename_op(name, new_name):
    def edit(program):
        for op in _find_ops(program, name):
            op["#"] = op["#"].partition(".")[0] + "." + new_name

    return edit


def find_top_op(program, name):
    return next(op for op in get_top_ops(program) if get_op_name(op) == name)
