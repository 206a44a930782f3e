/* Which existing files an output may replace without --force. */
#pragma once

/* In an output directory or a tar. PaddleOCR loads no other name. */
#define MODEL_FILE_NAME "inference.onnx"
#define DATA_SUFFIX ".data"

/* An existing file that is not empty, an ONNX model or a tar from --tar is an error. */
void check_replaceable_output(const char *path);
/* Existing data is an error, unless it is empty or only the model at `model_path` uses it. */
void check_replaceable_data(const char *model_path, const char *data_path);
/* The temporary data file that only this model uses, after a process was killed during its commit; else nullptr. */
const char *find_interim_data(const char *model_path);
