#include "worldd/graph.h"

#include "base/arena.h"
#include "base/error_fields.h"
#include "base/string_map.h"
#include "base/text.h"

typedef enum node_state { DECLARED, ON_PATH, PLANNED, LOADED } node_state;

typedef struct node {
    wd_system_info info; /* first, so that a node is its info */
    wd_system_def def;
    node_state state;
    size_t next_dependency; /* while on the path */
} node;

typedef WD_VECTOR(node *) nodes;

struct wd_graph {
    wd_arena arena;
    wd_string_map by_name;
    nodes declared, loaded;
};

wd_graph *wd_graph_create(void) {
    return WD_NEW(wd_graph);
}

static void unload_to(wd_graph *graph, size_t count) {
    while (graph->loaded.count > count) {
        node *last = graph->loaded.items[graph->loaded.count - 1];
        if (last->def.destroy) {
            last->def.destroy(graph, last->def.context, last->info.service);
        }
        last->state = DECLARED;
        graph->loaded.count--;
    }
}

void wd_graph_destroy(wd_graph *graph) {
    if (graph) {
        unload_to(graph, 0);
        wd_vector_free(&graph->declared);
        wd_vector_free(&graph->loaded);
        wd_string_map_free(&graph->by_name);
        wd_arena_free(&graph->arena);
        free(graph);
    }
}

static node *find(const wd_graph *graph, const char *name) {
    return wd_string_map_find(&graph->by_name, wd_bytes_of(name));
}

bool wd_graph_declare(wd_graph *graph, const wd_system_def *def, wd_error *error) {
    if (!def->name || !*def->name) {
        return wd_fail(error, WD_BAD_REQUEST, "a system needs a name");
    }
    if (find(graph, def->name)) {
        return wd_fail(error, WD_CONFLICT, "the system %s is declared twice", def->name);
    }
    const char **after = WD_ARENA_NEW(&graph->arena, const char *, def->after_count);
    for (size_t i = 0; i < def->after_count; i++) {
        after[i] = wd_arena_strdup(&graph->arena, def->after[i]);
    }
    node *added = WD_ARENA_NEW(&graph->arena, node, 1);
    added->def = *def;
    added->def.after = after;
    added->info.name = added->def.name = wd_arena_strdup(&graph->arena, def->name);
    added->info.context = def->context;
    wd_string_map_put(&graph->by_name, wd_bytes_of(added->def.name), added);
    wd_vector_push(&graph->declared, added);
    return true;
}

static bool fail_unknown(const wd_graph *graph, const node *user, const char *name,
                         wd_error *error) {
    wd_hint hint = {.wrong = wd_bytes_of(name)};
    wd_string_map_hint(&graph->by_name, &hint);
    if (!user) {
        return wd_fail_named(error, WD_NOT_FOUND, "system", wd_bytes_of(name),
                             "there is no system '%s'%s", name, wd_hint_words(&hint));
    }
    return wd_fail(error, WD_NOT_FOUND,
                   "the system %s comes after '%s', but there is none of that name%s",
                   user->def.name, name, wd_hint_words(&hint));
}

static bool fail_cycle(const nodes *path, const node *repeated, wd_error *error) {
    wd_buffer text = {0};
    for (size_t i = 0; i < path->count; i++) {
        if (text.size || path->items[i] == repeated) {
            wd_buffer_printf(&text, "%s -> ", path->items[i]->def.name);
        }
    }
    wd_buffer_printf(&text, "%s", repeated->def.name);
    wd_fail(error, WD_CONFLICT, "systems depend on each other in a cycle: %s",
            (const char *)text.data);
    wd_buffer_free(&text);
    return false;
}

static void step_onto(nodes *path, node *next) {
    if (next->state == DECLARED) {
        next->state = ON_PATH;
        next->next_dependency = 0;
        wd_vector_push(path, next);
    }
}

/* Depth first, with a path of its own so that a long chain cannot overflow the stack. */
static bool plan_from(const wd_graph *graph, node *root, nodes *plan, wd_error *error) {
    nodes path = {0};
    bool ok = true;
    for (step_onto(&path, root); ok && path.count;) {
        node *top = path.items[path.count - 1];
        if (top->next_dependency == top->def.after_count) {
            top->state = PLANNED;
            wd_vector_push(plan, top);
            path.count--;
            continue;
        }
        const char *name = top->def.after[top->next_dependency++];
        node *next = find(graph, name);
        if (!next) {
            ok = fail_unknown(graph, top, name, error);
        } else if (next->state == ON_PATH) {
            ok = fail_cycle(&path, next, error);
        } else {
            step_onto(&path, next);
        }
    }
    wd_vector_free(&path);
    return ok;
}

static bool load_one(wd_graph *graph, node *system, wd_error *error) {
    system->info.cut = 0;
    for (size_t i = 0; i < system->def.after_count; i++) {
        size_t deeper = find(graph, system->def.after[i])->info.cut + 1;
        system->info.cut = WD_MAX(system->info.cut, deeper);
    }
    system->info.service = system->def.context;
    wd_error cause = {WD_SCRIPT_ERROR, "a system failed to load"};
    if (system->def.load &&
        !system->def.load(graph, system->def.context, &system->info.service, &cause)) {
        return wd_fail_from(error, cause.code, &cause, "%s", cause.message);
    }
    system->state = LOADED;
    wd_vector_push(&graph->loaded, system);
    return true;
}

bool wd_graph_load(wd_graph *graph, const char *name, wd_error *error) {
    nodes plan = {0};
    bool ok = true;
    if (name) {
        ok = find(graph, name) ? plan_from(graph, find(graph, name), &plan, error)
                               : fail_unknown(graph, NULL, name, error);
    }
    for (size_t i = 0; ok && !name && i < graph->declared.count; i++) {
        ok = plan_from(graph, graph->declared.items[i], &plan, error);
    }
    for (size_t i = 0; i < graph->declared.count; i++) {
        node *each = graph->declared.items[i];
        each->state = each->state == LOADED ? LOADED : DECLARED;
    }
    size_t loaded_before = graph->loaded.count;
    for (size_t i = 0; ok && i < plan.count; i++) {
        /* An earlier one's `load` may have loaded it. */
        ok = plan.items[i]->state == LOADED || load_one(graph, plan.items[i], error);
    }
    if (!ok) {
        unload_to(graph, loaded_before);
    }
    wd_vector_free(&plan);
    return ok;
}

void *wd_graph_service(const wd_graph *graph, const char *name) {
    const node *system = find(graph, name);
    return system && system->state == LOADED ? system->info.service : NULL;
}

void wd_graph_tick(wd_graph *graph, double dt_seconds) {
    for (size_t i = 0; i < graph->loaded.count; i++) {
        const wd_system_def *def = &graph->loaded.items[i]->def;
        if (def->tick) {
            def->tick(graph, def->context, dt_seconds);
        }
    }
}

size_t wd_graph_loaded_count(const wd_graph *graph) {
    return graph->loaded.count;
}

const wd_system_info *wd_graph_loaded(const wd_graph *graph, size_t index) {
    return index < graph->loaded.count ? &graph->loaded.items[index]->info : NULL;
}

void wd_graph_each_cut(const wd_graph *graph, bool backwards, wd_cut_fn *visit, void *context) {
    size_t cuts = 0;
    for (size_t i = 0; i < graph->loaded.count; i++) {
        cuts = WD_MAX(cuts, graph->loaded.items[i]->info.cut + 1);
    }
    WD_VECTOR(const wd_system_info *) members = {0};
    for (size_t step = 0; step < cuts; step++, members.count = 0) {
        for (size_t i = 0; i < graph->loaded.count; i++) {
            if (graph->loaded.items[i]->info.cut == (backwards ? cuts - 1 - step : step)) {
                wd_vector_push(&members, &graph->loaded.items[i]->info);
            }
        }
        visit(members.items, members.count, context);
    }
    wd_vector_free(&members);
}

void wd_graph_print(const wd_graph *graph, FILE *out) {
    for (size_t i = 0; i < graph->loaded.count; i++) {
        const wd_system_def *def = &graph->loaded.items[i]->def;
        fprintf(out, "%s:", def->name);
        for (size_t k = 0; k < def->after_count; k++) {
            fprintf(out, "%s %s", k ? "," : "", def->after[k]);
        }
        fputc('\n', out);
    }
}
