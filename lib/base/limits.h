/* The limits of every reader. pir2onnx(7) states the same numbers. */
#pragma once

constexpr int MAX_RANK = 12;                /* Paddle stops at 9; lowerings add a few axes */
constexpr int MAX_DIM = 0x7fffffff;         /* of one axis; ONNX's shape inference and the bounds on symbols need it */
constexpr int MAX_BODY_DEPTH = 30;          /* ONNX Runtime rejects 32 nested bodies */
constexpr int MAX_JSON_DEPTH = 256;         /* a body takes six levels */
constexpr int MAX_JSON_VALUES = 1 << 24;    /* in one op with its bodies; an element of a constant takes three */
constexpr int MAX_STRING_BYTES = 4 << 20;   /* yajl is quadratic in a string that spans many reads */
constexpr int MAX_RECORD_BYTES = 1 << 30;   /* one line of the op stream, or one record of the node stream */
constexpr int MAX_CONSTANT_BYTES = 1 << 29; /* one tensor held in memory */
constexpr int MAX_LIST_LENGTH = 1 << 16;    /* tensors that one op reads or makes */
constexpr int MAX_SIDE_FILE_BYTES = 32 << 20; /* one that holds a tokenizer has 2 MiB */
constexpr int MAX_YAML_VALUES = 1 << 20;      /* the largest dictionaries have 20,000 */
constexpr int MAX_ARCHIVE_MEMBERS = 1 << 20;
constexpr int MAX_UNPACKED_RATIO = 100; /* weights hardly compress, so more than this is a decompression bomb, */
constexpr int MAX_UNCHECKED_UNPACKED_BYTES = 256 << 20; /* unless it is this small */
constexpr int MAX_DECOMPRESSOR_BYTES = 512 << 20;       /* xz -9 needs 65 MiB */
constexpr int MIN_OPSET = 10;
constexpr int DEFAULT_OPSET = 17;
constexpr int MAX_OPSET = 28;
