/* A directory or an archive, as a set of files with names relative to it. */
#pragma once

#include "io/stream.h"
#include "storage/archive.h"
#include "storage/file_type.h"
#include "storage/tensor_file.h"

/* One file of a store, open for reading. */
typedef struct {
	Source source; /* its size is the offset where this file ends */
	int64_t start;
	const SourceFile *reference; /* how a stream refers to exactly these bytes */
	TensorLocation location;     /* how it refers to a record at `start`, which can avoid unpacking */
} StoreFile;

typedef struct Store Store;

/* "" is the current directory. */
Store *open_directory(const char *path);
/* If `tar_path` names an empty file, what must be unpacked goes there, and streams refer to that instead. */
Store *open_archive(const char *path, const char *tar_path);
void close_store(Store *store);

/* An stb_ds array, sorted. A directory gives its own files and those `depth` directories down; an archive gives all. */
const char **list_store(Store *store, int depth);
/* An stb_ds array of the files directly in `directory`, which is "" or ends in "/". Empty if it is unreadable. */
const char **list_directory(Store *store, const char *directory);
/* It is a fatal error if standard output goes to that file. `name` may be nullptr. */
void protect_store_file(const Store *store, const char *name);
bool store_has(Store *store, const char *name);
/*
 * The actual name of the file `stem` + `extension`, or nullptr. Case is ignored in the last component, as on Windows
 * and macOS. Among several matches, the one with the exact stem wins.
 */
const char *store_find(Store *store, const char *stem, const char *extension);
/* The file is open until the next one is opened. */
StoreFile open_store_file(Store *store, const char *name);
/* The same, for one of many in a directory. A later stage then unpacks them all at once, not each from the start. */
StoreFile open_parameter_file(Store *store, const char *name);

FileKind detect_store_file_type(StoreFile store_file);
/* Valid while the file is open. */
Stream create_store_stream(StoreFile store_file);
