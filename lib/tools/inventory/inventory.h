/* pir-inventory: what models use, and whether they convert. */
#pragma once

#include "lower/lower.h"

typedef struct {
	char **paths;           /* nullptr-terminated */
	const char **manifests; /* an stb_ds array, like `names` */
	const char **names;
	const char *targets;
	int opset;
	bool writes_json, lists_scopes;
} InventoryRequest;

/* Returns whether every model could be read. */
bool write_inventory(const InventoryRequest *request, Stream output);

typedef struct {
	const char *name; /* nullptr to name it after its path */
	const char *path;
} ModelSpec;

/* A part of a network, identified by a substring of its scope. */
typedef struct {
	const char *id, *label, *match;
} SubgraphTarget;

/* An entry of an stb_ds string map or array. */
typedef struct {
	const char *key;
	int64_t value;
} Counter;

/* An input or an output of a model. */
typedef struct {
	const char *name;
	Json type;
} NamedType;

/* A Refusal that does not point into its program. */
typedef struct {
	const char *op, *scope, *reason;
	int64_t line;
	int count;
} Blocker;

/* All arrays are stb_ds arrays. Counters are sorted by key. */
typedef struct {
	ModelSpec spec;
	const char *error; /* if the model is unreadable; the other fields are then zero */
	Counter *ops, *scopes;
	Counter **target_ops; /* for each target, the ops within it */
	NamedType *inputs, *outputs;
	int64_t parameter_count, parameter_bytes;
	int lowest_opset;  /* 0 if none works */
	Blocker *blockers; /* at the requested opset */
} ModelSummary;

typedef struct {
	LowerOptions options;
	bool shows_scopes; /* if false, scopes are only counted, and not sorted */
	SubgraphTarget *targets;
	ModelSummary *summaries;
} Inventory;

/* manifest.c */

/* The models of a manifest, or else the one model or op stream at that path. */
void add_model_specs(ModelSpec **specs, const char *path, bool must_be_manifest);
/* Selects models by name. Each item of `names` is a comma-separated list. */
ModelSpec *select_model_specs(ModelSpec *specs, const char **names);
SubgraphTarget *read_targets(const char *path);

/* summary.c */

/* An unreadable model raises an error if `is_only_model`, and otherwise sets the `error` of its summary. */
ModelSummary summarize_model(ModelSpec spec, const Inventory *inventory, bool is_only_model);
int64_t sum_counters(const Counter *counters);

/* report.c and table.c */

Json encode_inventory(const Inventory *inventory);
void write_table(const Json *report, bool lists_scopes, Stream output);
