#include "game/parents.h"

#include "base/bits.h"
#include "game/hooks.h"
#include "state/backlog.h"

/* A walk down the families in which something changed, a generation at a time. */
typedef struct walk {
    wd_runtime *runtime;
    wd_world *world;
    const wd_registration *component;
    wd_cursor since;
    const wd_hook *hook;           /* NULL when it is the offset that follows */
    WD_VECTOR(wd_ids) generations; /* the children to look at, by depth */
    wd_ids changed;
    wd_map owed;      /* the children in its backlog */
    wd_ids postponed; /* changes for its next backlog */
    bool only_postpones;
    uint64_t overruns;   /* as the tick began to tell */
    size_t most_changed; /* past which it is cheaper to look at every child */
} walk;

static void add_child(walk *self, wd_entity child) {
    size_t depth = wd_entity_parent(self->world, child) ? wd_family_depth(self->world, child) : 0;
    while (depth && self->generations.count <= depth) {
        wd_vector_push(&self->generations, (wd_ids){0});
    }
    if (depth) {
        wd_vector_push(&self->generations.items[depth], child);
    }
}

static void add_children(walk *self, wd_entity parent) {
    wd_ids children = {0};
    wd_family_children(self->world, parent, &children);
    for (size_t i = 0; i < children.count; i++) {
        add_child(self, children.items[i]);
    }
    wd_vector_free(&children);
}

static void note_rows(void *context, const wd_batch *rows, const void *column) {
    (void)column;
    walk *self = context;
    for (uint32_t row = wd_batch_seek(rows, 0);
         row < rows->count && self->changed.count <= self->most_changed;
         row = wd_batch_seek(rows, row + 1)) {
        wd_vector_push(&self->changed, rows->entities[row]);
    }
}

static void add_every_child(walk *self) {
    wd_component needed[] = {WD_PARENT, self->component->id};
    wd_filter filter = {.all = {needed, WD_COUNT(needed)}};
    wd_iter *iter = wd_iter_begin_filter(self->world, &filter);
    for (const wd_batch *batch; (batch = wd_iter_next(iter));) {
        WD_EACH_ROW (row, batch) {
            add_child(self, batch->entities[row]);
        }
    }
    wd_iter_end(iter, NULL);
}

/* Returns whether it took every child, so that none need be added on the way. */
static bool seed(walk *self, bool takes_all) {
    wd_component watched[] = {self->component->id, WD_PARENT,
                              self->hook ? 0 : self->component->policy.offset};
    size_t parents = 0;
    for (size_t i = 0; !takes_all && i < WD_COUNT(watched); i++) {
        wd_changes_values(self->world, watched[i], self->since.mark, note_rows, self);
        parents = i == 0 ? self->changed.count : parents;
    }
    if (takes_all || self->changed.count > self->most_changed) {
        add_every_child(self);
        return true;
    }
    for (size_t i = 0; i < self->changed.count; i++) {
        add_child(self, self->changed.items[i]);
        if (i < parents) {
            add_children(self, self->changed.items[i]);
        }
    }
    return false;
}

static void add_values(const wd_type *type, const uint8_t *a, const uint8_t *b, uint8_t *sum) {
    if (type->kind == WD_F32) {
        *(float *)sum = *(const float *)a + *(const float *)b;
    } else if (type->kind == WD_F64) {
        *(double *)sum = *(const double *)a + *(const double *)b;
    } else if (wd_kind_is_integer(type->kind)) {
        long double lowest, highest,
            exact = wd_value_number(type->kind, a) + wd_value_number(type->kind, b);
        wd_kind_range(type->kind, &lowest, &highest);
        wd_value_put_number(type->kind, sum,
                            exact < lowest    ? lowest
                            : exact > highest ? highest
                                              : exact);
    }
    for (uint32_t i = 0; i < type->field_count + type->length; i++) {
        size_t at = type->fields ? type->fields[i].offset : i * type->element->size;
        add_values(type->fields ? type->fields[i].type : type->element, a + at, b + at, sum + at);
    }
}

/* Each returns whether the child's own children have to be looked at. */
static bool follow(walk *self, wd_entity child, const void *own, const void *parents, void *sum) {
    const wd_type *type = self->component->type;
    const void *offset = wd_entity_get(self->world, child, self->component->policy.offset);
    if (offset) {
        add_values(type, parents, offset, sum);
    }
    return offset && !wd_value_equal(type, own, sum) &&
           wd_entity_set(self->world, child, &(wd_value){self->component->id, sum}, 1, NULL);
}

bool wd_parents_tell(wd_runtime *runtime, const wd_failure *change) {
    wd_hook_call call = {.entity = change->entity,
                         .other = wd_entity_parent(runtime->state->world, change->entity),
                         .component =
                             wd_schema_by_name(runtime->state->schema, change->name, NULL)};
    return !call.component ||
           wd_handlers_run(runtime, wd_game_hooks(runtime->game, WD_ON_PARENT, change->name), &call,
                           change);
}

static bool tell(walk *self, wd_entity child, wd_entity parent) {
    wd_component id = self->component->id;
    if (!wd_entity_changed(self->world, child, WD_PARENT, self->since.mark) &&
        !wd_entity_changed(self->world, parent, id, self->since.mark) &&
        !wd_map_find(&self->owed, child)) {
        return false;
    }
    if (self->only_postpones || !wd_state_may_overrun(self->runtime->state, self->overruns)) {
        wd_vector_push(&self->postponed, wd_change_of(child, WD_NEWS_MODIFIED));
        return false;
    }
    wd_parents_tell(self->runtime, &(wd_failure){.kind = WD_FAILED_PARENT,
                                                 .name = wd_bytes_of(self->component->name),
                                                 .entity = child});
    return wd_entity_changed(self->world, child, id, self->since.mark);
}

static void descend(walk *self, bool takes_all) {
    bool has_all = seed(self, takes_all);
    void *sum = wd_alloc_zeroed(1, self->component->type->size + 1);
    for (size_t depth = 0; depth < self->generations.count; depth++) {
        wd_ids generation = self->generations.items[depth];
        self->generations.items[depth] = (wd_ids){0};
        wd_ids_sort(&generation);
        for (const wd_entity *child = generation.items;
             generation.count && child < generation.items + generation.count; child++) {
            wd_entity parent = wd_entity_parent(self->world, *child);
            const void *own = wd_entity_get(self->world, *child, self->component->id);
            const void *parents = wd_entity_get(self->world, parent, self->component->id);
            if (own && parents &&
                (self->hook ? tell(self, *child, parent)
                            : follow(self, *child, own, parents, sum)) &&
                !has_all) {
                add_children(self, *child);
            }
        }
        wd_vector_free(&generation);
    }
    /* A callback may have moved a child up to a generation that was done. */
    for (size_t depth = 0; depth < self->generations.count; depth++) {
        wd_vector_free(&self->generations.items[depth]);
    }
    free(sum);
    wd_vector_free(&self->generations);
    wd_vector_free(&self->changed);
    wd_map_free(&self->owed);
}

static walk walk_of(wd_runtime *runtime, const wd_registration *component, wd_cursor since,
                    const wd_hook *hook) {
    return (walk){.runtime = runtime,
                  .world = runtime->state->world,
                  .component = component,
                  .since = since,
                  .hook = hook,
                  .most_changed = wd_world_holders(runtime->state->world, WD_PARENT)};
}

void wd_parents_settle_offsets(wd_runtime *runtime) {
    const wd_schema *schema = runtime->state->schema;
    for (size_t id = 1; id < schema->by_id.count; id++) {
        if (schema->by_id.items[id] && schema->by_id.items[id]->policy.offset) {
            walk self = walk_of(runtime, schema->by_id.items[id], runtime->offsets_settled, NULL);
            descend(&self, runtime->offsets_schema_version != schema->version);
        }
    }
    runtime->offsets_schema_version = schema->version;
    runtime->offsets_settled = wd_changes_now(runtime->state->world);
}

static void take_backlog(walk *self, wd_bytes listener) {
    wd_ids changes = {0};
    wd_backlog_read(self->runtime->state, listener, &changes);
    wd_backlog_clear(self->runtime->state, listener);
    for (size_t i = 0; i < changes.count; i++) {
        wd_map_insert(&self->owed, wd_change_entity(changes.items[i]));
        add_child(self, wd_change_entity(changes.items[i]));
    }
    wd_vector_free(&changes);
}

/* Tells each `on_parent` of what has changed, or only adds that to its backlog. */
static void walk_hooks(wd_runtime *runtime, bool only_postpones) {
    const wd_game *game = runtime->game;
    uint64_t overruns = runtime->state->counters.overruns;
    wd_buffer listener = {0};
    for (size_t i = 0; i < game->hooks[WD_ON_PARENT].count; i++, listener.size = 0) {
        wd_hook *hook = game->hooks[WD_ON_PARENT].items[i];
        wd_bytes name = wd_bytes_of(hook->def.name);
        const wd_registration *component = wd_schema_by_name(runtime->state->schema, name, NULL);
        if (!component || wd_game_hooks(game, WD_ON_PARENT, name) != hook) {
            continue;
        }
        walk self =
            walk_of(runtime, component, hook->told.mark ? hook->told : runtime->parents_told, hook);
        self.overruns = overruns;
        self.only_postpones = only_postpones;
        wd_buffer_printf(&listener, "@parent %s", hook->def.name);
        if (!only_postpones) {
            take_backlog(&self, wd_buffer_bytes(&listener));
        }
        descend(&self, false);
        wd_backlog_append(runtime->state, wd_buffer_bytes(&listener), &self.postponed);
        wd_vector_free(&self.postponed);
        hook->told = wd_changes_now(runtime->state->world);
    }
    wd_buffer_free(&listener);
}

void wd_parents_save(wd_runtime *runtime) {
    walk_hooks(runtime, true);
}

void wd_parents_settle(wd_runtime *runtime) {
    if (wd_world_holders(runtime->state->world, WD_PARENT) == 0) {
        runtime->offsets_settled = runtime->parents_told = wd_changes_now(runtime->state->world);
        return;
    }
    wd_parents_settle_offsets(runtime);
    if (runtime->game->hooks[WD_ON_PARENT].count) {
        walk_hooks(runtime, false);
        /* The callbacks may have moved something, or changed what an earlier one was told of. */
        wd_parents_settle_offsets(runtime);
        wd_parents_save(runtime);
    }
    runtime->parents_told = runtime->offsets_settled;
}
