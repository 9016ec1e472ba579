/* What compiled Lua does with a prepared call: it binds the arguments that vary, and runs it.
 *
 * These are called through the FFI, so none may touch the Lua state. One that fails changes nothing
 * and gives no reason: Lua then makes the call as it was written, which does. */
#include <math.h>

#include "base/text.h"
#include "game/loops.h"
#include "game/prepared.h"
#include "protocol/pack.h"
#include "vm/values.h"

enum { FAILED = -1 };

/* Binding */

/* The address of the component's value among its values, or zero. */
static double value_address(const wd_prepared_call *self, int32_t component) {
    const wd_values *values = &self->args->values;
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].component == (wd_component)component) {
            return (double)(intptr_t)values->items[i].data;
        }
    }
    return 0;
}

static bool bind_text(wd_prepared_call *self, void *field, bool is_string, const char *data,
                      size_t size) {
    wd_bytes text = {data, size};
    if (wd_bytes_equal(wd_blob_bytes(wd_value_blob(field)), text)) {
        return true;
    }
    bool fits = size <= self->script->ops->state->limits.value_bytes &&
                (!is_string || wd_text_is_utf8(text));
    if (fits) {
        wd_value_put_blob(field, wd_blob_copy(&self->script->schema->heap, text));
    }
    return fits;
}

static wd_condition *condition_at(wd_prepared_call *self, int32_t index) {
    return (wd_condition *)&self->args->query.filter.where[index];
}

static bool bind_text_operand(wd_prepared_call *self, int32_t index, const char *data,
                              size_t size) {
    wd_condition *condition = condition_at(self, index);
    wd_kind kind = condition->path.type->kind;
    return (kind == WD_STRING || kind == WD_BYTES) &&
           bind_text(self, (void *)condition->value, kind == WD_STRING, data, size);
}

static bool bind_number_operand(wd_prepared_call *self, int32_t index, double number) {
    wd_condition *condition = condition_at(self, index);
    wd_kind kind = condition->path.type->kind;
    condition->number = wd_number_in_precision(kind, number);
    return wd_kind_is_number(kind) ||
           (kind == WD_ENTITY && (*(wd_entity *)condition->value = wd_entity_of_number(number)));
}

static bool bind_near_of(wd_prepared_call *self, double radius, double entity) {
    wd_near *near = &self->args->query.near;
    near->radius = radius;
    near->of = wd_entity_of_number(entity);
    return radius >= 0 && near->of;
}

static bool bind_near_at(wd_prepared_call *self, double radius, double x, double y, double z) {
    wd_near *near = &self->args->query.near;
    near->radius = radius;
    near->at[0] = (double)wd_number_in_precision(near->axes.kinds[0], x);
    near->at[1] = (double)wd_number_in_precision(near->axes.kinds[1], y);
    near->at[2] = near->axes.count > 2 ? (double)wd_number_in_precision(near->axes.kinds[2], z) : 0;
    return radius >= 0;
}

/* These append to the payload. */
static void pack_raw(wd_prepared_call *self, const char *data, size_t size) {
    wd_buffer_append(&self->payload, data, size);
}

static void pack_number(wd_prepared_call *self, double number) {
    msgpack_object object = wd_lua_number_object(number);
    wd_pack_object(&self->payload, &object);
}

static void pack_text(wd_prepared_call *self, const char *data, size_t size) {
    wd_bytes text = {data, size};
    (wd_text_is_utf8(text) ? wd_pack_str : wd_pack_bin)(&self->payload, text);
}

/* Reads */

static int32_t has(wd_prepared_call *self, double number) {
    wd_entity entity = wd_entity_of_number(number);
    return entity ? wd_op_has(self->script->ops, NULL, entity, self->args->components) : FAILED;
}

static bool exists(wd_script *script, double entity) {
    return wd_op_check_entity(script->ops, NULL, wd_entity_of_number(entity), NULL);
}

/* How many components and tags the entity has. component_ids gives them. */
static int32_t list_components(wd_script *script, double entity) {
    return (int32_t)wd_entity_list(script->world, wd_entity_of_number(entity), &script->components)
        .count;
}

static const wd_component *component_ids(const wd_script *script) {
    return script->components.items;
}

static double count(wd_prepared_call *self) {
    size_t matches = 0;
    wd_script_let_go(self->script);
    wd_op_count(self->script->ops, NULL, &self->args->query, &matches, NULL);
    return (double)(int64_t)matches;
}

double wd_prepared_call_nearest(wd_prepared_call *self) {
    wd_script_let_go(self->script);
    return (double)(int64_t)wd_op_nearest(self->script->ops, &self->args->query);
}

int32_t wd_prepared_call_list(wd_prepared_call *self) {
    wd_script *script = self->script;
    wd_script_let_go(script);
    wd_paging_list(script->ops, NULL, &self->args->query, &self->args->page, &script->found, NULL);
    return (int32_t)WD_MIN(script->found.count, self->args->page.limit);
}

/* Zero past the last. */
static double found_at(const wd_script *script, int32_t index) {
    return (size_t)index < script->found.count ? (double)(int64_t)script->found.items[index] : 0;
}

static double distance_squared(wd_prepared_call *self, double entity) {
    return (double)wd_ordering_key(self->script->ops->state, NULL, &self->args->page.ordering,
                                   wd_entity_of_number(entity))
        .number;
}

/* `world:entities`. The query's terms must outlast the walk. */
static void begin_walk(wd_prepared_call *self, const wd_prepared_call *query) {
    wd_script *script = self->script;
    self->walk = self->walk ? self->walk : wd_walk_create(script->world);
    self->args->schema_version = script->schema->version;
    wd_script_let_go(script);
    wd_walk_begin(self->walk, &query->args->query.filter);
    self->began = wd_script_changes(script);
    script->walked_bytes = wd_walk_list(self->walk, 0) * sizeof(wd_entity);
}

/* Zero after the last. It fails if the schema has changed. */
static double continue_walk(wd_prepared_call *self) {
    if (self->args->schema_version != self->script->schema->version) {
        return FAILED;
    }
    wd_entity entity = wd_walk_next(self->walk, self->began == wd_script_changes(self->script));
    if (!entity) {
        wd_walk_end(self->walk);
    }
    return (double)(int64_t)entity;
}

/* Writes. Each gives what its method does, or FAILED. */

static bool begin_write(wd_script *script, double number, wd_entity *entity) {
    wd_script_let_go(script);
    *entity = wd_entity_of_number(number);
    return wd_op_check_entity(script->ops, NULL, *entity, NULL);
}

/* `parent` is zero and `owner` NULL for none. */
static double create(wd_prepared_call *self, double parent, const char *owner, size_t owner_bytes) {
    wd_script *script = self->script;
    wd_creation *creation = &self->args->creation;
    creation->owner = (wd_bytes){owner, owner_bytes};
    creation->parent = 0;
    wd_script_let_go(script);
    wd_entity entity = 0;
    bool ok = (parent == 0 || begin_write(script, parent, &creation->parent)) &&
              (!owner || (owner_bytes && wd_text_is_utf8(creation->owner))) &&
              wd_op_create(script->ops, creation, &self->args->values, 1, &entity, NULL);
    return ok ? (double)(int64_t)entity : FAILED;
}

static int32_t add(wd_prepared_call *self, double target) {
    wd_entity entity;
    size_t changed = 0;
    bool ok = begin_write(self->script, target, &entity) &&
              wd_op_add(self->script->ops, (wd_entities){&entity, 1}, &self->args->values, &changed,
                        NULL);
    return ok ? (int32_t)changed : FAILED;
}

static int32_t set(wd_prepared_call *self, double target) {
    wd_entity entity;
    bool ok =
        begin_write(self->script, target, &entity) &&
        wd_op_set(self->script->ops, NULL, (wd_entities){&entity, 1}, &self->args->values, NULL);
    return ok ? 1 : FAILED;
}

static int32_t remove_components(wd_prepared_call *self, double target) {
    wd_entity entity;
    size_t changed = 0;
    bool ok = begin_write(self->script, target, &entity) &&
              wd_op_remove(self->script->ops, (wd_entities){&entity, 1}, self->args->components,
                           &changed, NULL);
    return ok ? (int32_t)changed : FAILED;
}

static int32_t destroy(wd_script *script, double target) {
    wd_entity entity;
    size_t died = 0;
    bool ok = begin_write(script, target, &entity) &&
              wd_op_destroy(script->ops, (wd_entities){&entity, 1}, &died, NULL);
    return ok ? (int32_t)died : FAILED;
}

/* It takes the payload that has been packed. */
static int32_t send_message(wd_prepared_call *self, double target, double seconds) {
    wd_script *script = self->script;
    wd_sending *sending = &self->args->sending;
    sending->seconds = seconds;
    sending->payload = wd_buffer_bytes(&self->payload);
    self->payload.size = 0;
    bool ok = begin_write(script, target, &sending->entity) && seconds >= 0 && isfinite(seconds) &&
              sending->payload.size <= script->ops->state->limits.payload_bytes &&
              wd_op_send(script->ops, sending, NULL);
    return ok ? 0 : FAILED;
}

void wd_operations_open(lua_State *lua) {
    static const struct {
        const char *name, *type;
        void *function;
    } functions[] = {
        {"value_address", "double (*)(void *, int32_t)", (void *)value_address},
        {"bind_text", "uint8_t (*)(void *, void *, bool, const char *, size_t)", (void *)bind_text},
        {"bind_text_operand", "uint8_t (*)(void *, int32_t, const char *, size_t)",
         (void *)bind_text_operand},
        {"bind_number_operand", "uint8_t (*)(void *, int32_t, double)",
         (void *)bind_number_operand},
        {"bind_near_of", "uint8_t (*)(void *, double, double)", (void *)bind_near_of},
        {"bind_near_at", "uint8_t (*)(void *, double, double, double, double)",
         (void *)bind_near_at},
        {"pack_raw", "void (*)(void *, const char *, size_t)", (void *)pack_raw},
        {"pack_number", "void (*)(void *, double)", (void *)pack_number},
        {"pack_text", "void (*)(void *, const char *, size_t)", (void *)pack_text},
        {"has", "int32_t (*)(void *, double)", (void *)has},
        {"exists", "uint8_t (*)(void *, double)", (void *)exists},
        {"list_components", "int32_t (*)(void *, double)", (void *)list_components},
        {"component_ids", "const uint32_t *(*)(void *)", (void *)component_ids},
        {"count", "double (*)(void *)", (void *)count},
        {"nearest", "double (*)(void *)", (void *)wd_prepared_call_nearest},
        {"list", "int32_t (*)(void *)", (void *)wd_prepared_call_list},
        {"found_at", "double (*)(void *, int32_t)", (void *)found_at},
        {"distance_squared", "double (*)(void *, double)", (void *)distance_squared},
        {"begin_walk", "void (*)(void *, void *)", (void *)begin_walk},
        {"continue_walk", "double (*)(void *)", (void *)continue_walk},
        {"create", "double (*)(void *, double, const char *, size_t)", (void *)create},
        {"add", "int32_t (*)(void *, double)", (void *)add},
        {"set", "int32_t (*)(void *, double)", (void *)set},
        {"remove", "int32_t (*)(void *, double)", (void *)remove_components},
        {"destroy", "int32_t (*)(void *, double)", (void *)destroy},
        {"send", "int32_t (*)(void *, double, double)", (void *)send_message},
    };
    for (size_t i = 0; i < WD_COUNT(functions); i++) {
        wd_vm_add_pointer(lua, functions[i].name, functions[i].type, functions[i].function);
    }
}
