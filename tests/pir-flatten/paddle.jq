# Constructors for small programs in Paddle's JSON format.

def tensor($element; $dims): {"#": "0.t_dtensor", D: [{"#": "0.t_\($element)"}, $dims, "NCHW", [], 0]};
def floats: tensor("f32"; [2]);
def result($id; $type): {"%": $id, TT: $type};
def value($kind; $data): {"#": $kind, D: $data};
def attr($name; $value): {AT: $value, N: $name};
def text($name; $text): attr($name; value("0.a_str"; $text));

def op($name; $operands; $results; $attrs): {"#": $name, A: $attrs, I: [$operands[] | {"%": .}], O: $results};
def op($name; $operands; $id): op($name; $operands; [result($id; floats)]; []);
def parameter($id; $name; $dims): {"#": "p", A: [0, 1, 1, $name], O: result($id; tensor("f32"; $dims)), OA: [1, 0, 1]};
def region($arguments; $ops): {"#": "region_1", blocks: [{"#": "block_1", args: $arguments, ops: $ops}]};

def program($ops): {base_code: {magic: "pir", trainable: true, version: 3}, program: {regions: [region([]; $ops)]}};
