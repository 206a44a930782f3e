/* References to tensors in files, independent of the framework that wrote them. */
#pragma once

#include "storage/source.h"
#include "tensor/tensor.h"

/*
 * How a file stores tensors. Each has a header that states its type, so that a reference from an untrusted stream can
 * be checked, and can't copy the bytes of an arbitrary file.
 */
struct TensorFormat {
	/* Returns the offset of the data, which is within `source`. Anything but a header at `offset` is an error. */
	int64_t (*read_header)(Source source, int64_t offset, Type *type);
};

typedef struct {
	const SourceFile *file; /* nullptr if the model came without its weights */
	int64_t offset;         /* of the tensor's header */
} TensorLocation;
