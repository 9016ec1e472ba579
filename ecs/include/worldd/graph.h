/* A graph of systems, ordered by what each depends on. */
#ifndef WORLDD_GRAPH_H
#define WORLDD_GRAPH_H

#include <stddef.h>
#include <stdio.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wd_graph wd_graph;

/* The names are copied. Every callback is optional. */
typedef struct wd_system_def {
    const char *name;
    const char *const *after;
    size_t after_count;
    void *context;
    bool (*load)(wd_graph *graph, void *context, void **service, wd_error *error);
    void (*tick)(wd_graph *graph, void *context, double dt_seconds);
    void (*destroy)(wd_graph *graph, void *context, void *service);
} wd_system_def;

/* A loaded system; it lasts as long as its graph. */
typedef struct wd_system_info {
    const char *name;
    void *context;
    void *service; /* what `load` stored, else `context` */
    size_t cut;    /* zero without dependencies, else one more than its deepest */
} wd_system_info;

wd_graph *wd_graph_create(void);

/* Destroys the loaded systems in exactly the reverse of the order that they were loaded in. */
void wd_graph_destroy(wd_graph *graph);

bool wd_graph_declare(wd_graph *graph, const wd_system_def *def, wd_error *error);

/* Loads its dependencies first, depth first and each once; a NULL name loads every system in the
 * order declared. A cycle or an unknown name is named, and nothing is loaded. If a `load` fails,
 * those that this call loaded are destroyed again. */
bool wd_graph_load(wd_graph *graph, const char *name, wd_error *error);

/* A loaded system's service, or NULL. */
void *wd_graph_service(const wd_graph *graph, const char *name);

/* Ticks the loaded systems in the order that they were loaded in. */
void wd_graph_tick(wd_graph *graph, double dt_seconds);

size_t wd_graph_loaded_count(const wd_graph *graph);
const wd_system_info *wd_graph_loaded(const wd_graph *graph, size_t index);

/* Systems in one cut do not depend on each other. */
typedef void wd_cut_fn(const wd_system_info *const *systems, size_t count, void *context);

void wd_graph_each_cut(const wd_graph *graph, bool backwards, wd_cut_fn *visit, void *context);

/* A line for each loaded system: "fourth: second, third". */
void wd_graph_print(const wd_graph *graph, FILE *out);

#ifdef __cplusplus
}
#endif
#endif
