/*
 * libpir2onnx converts PaddlePaddle inference models to ONNX. See libpir2onnx(3).
 * Every function is thread-safe. The library never prints, exits or installs a signal handler.
 */
#ifndef PIR2ONNX_H
#define PIR2ONNX_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
	PIR2ONNX_OK = 0,
	PIR2ONNX_ERROR_INPUT = 1,    /* the model is invalid, or it is refused */
	PIR2ONNX_ERROR_OPTION = 2,   /* an argument or an option is invalid */
	PIR2ONNX_ERROR_SYSTEM = 3,   /* a file can't be read or written, or memory has run out */
	PIR2ONNX_ERROR_INTERNAL = 4, /* a bug in the library */
} pir2onnx_status;

/* A long option of pir2onnx(1), without the dashes: { "opset", "13" }, or { "half", NULL } for a flag. */
typedef struct {
	const char *name;
	const char *value;
} pir2onnx_option;

/* Receives each notice, and last the error if there is one. `message` is UTF-8, and is valid during the call only. */
typedef void pir2onnx_message_handler(void *user_data, const char *message);

/*
 * Converts `model` (a program file, a directory or an archive), and writes `output` atomically.
 * `options` may be NULL if `option_count` is 0, and `handle_message` may be NULL.
 */
pir2onnx_status pir2onnx_convert(const char *model, const char *output, const pir2onnx_option *options,
                                 size_t option_count, pir2onnx_message_handler *handle_message, void *user_data);

/* Such as "0.1.0". */
const char *pir2onnx_get_version(void);

#ifdef __cplusplus
}
#endif

#endif
