/* What refs need from C: layouts, the addresses of values, and writes that are not of one number.
 *
 * Lists are shared between a value and its copies, such as the one kept for undo. So a write first
 * makes each list on the way to its place the value's own. */
#include "game/script.h"
#include "schema/stored.h"
#include "vm/values.h"
#include "world/edit.h"
#include "world/entity.h"

/* Where a part of a component's value lies, in whichever entity. */
typedef struct place {
    const struct place *outer; /* the array or list that it is in, if any, */
    size_t index;              /* and in which of its items */
    wd_component component;
    uint32_t offset; /* in that item, or else in the component's value */
    uint32_t depth;  /* how many structs, arrays and lists lie around it */
    const wd_type *type;
} place;

static place item_of(const place *list, size_t index) {
    return (place){list, index, list->component, 0, list->depth + 1, list->type->element};
}

static size_t length_at(const wd_type *type, const void *value) {
    return type->kind == WD_ARRAY ? type->length
                                  : wd_blob_size_bytes(wd_value_blob(value)) / type->element->size;
}

/* Gives the items. Other refs must look again if they have moved. */
static uint8_t *resize_list(wd_script *script, const wd_type *type, void *value, size_t length) {
    wd_blob *old = wd_value_blob(value);
    wd_blob *own =
        wd_blob_resize(&script->schema->heap, old, length * type->element->size, type->element);
    if (own != old) {
        memcpy(value, &own, sizeof(wd_blob *));
        wd_vm_touch(script->vm);
    }
    return wd_blob_storage(own);
}

/* NULL if the value has no such item. */
static uint8_t *descend(wd_script *script, uint8_t *value, const place *at, bool to_write) {
    if (!at->outer) {
        return value + at->offset;
    }
    const wd_type *list = at->outer->type;
    uint8_t *items = descend(script, value, at->outer, to_write);
    size_t length = items ? length_at(list, items) : 0;
    if (at->index >= length) {
        return NULL;
    }
    if (list->kind == WD_LIST) {
        items = to_write ? resize_list(script, list, items, length)
                         : wd_blob_storage(wd_value_blob(items));
    }
    return items + at->index * list->element->size + at->offset;
}

/* NULL if it is not there. Finding it to write marks the component as changed. */
static uint8_t *find(wd_script *script, double number, const place *at, bool to_write) {
    wd_entity entity = wd_entity_of_number(number);
    if (to_write && wd_runtime_moment(script->runtime)->is_read_only) {
        return NULL;
    }
    script->opened_values += to_write;
    void *value = to_write ? wd_entity_ref(script->world, entity, at->component)
                           : (void *)wd_entity_get(script->world, entity, at->component);
    return value ? descend(script, value, at, to_write) : NULL;
}

/* Whether the call that made a ref is still under way. */
static bool is_current(wd_script *script, double serial) {
    for (size_t depth = script->vm->depth; depth-- > 0;) {
        if (script->vm->frames[depth].serial == serial) {
            return true;
        }
    }
    return false;
}

/* These give an address, or zero. Lua keeps addresses as numbers, which it need not box. */
static double locate(wd_script *script, double entity, int32_t component, bool to_write) {
    return (double)(intptr_t)find(script, entity, &(place){.component = (wd_component)component},
                                  to_write);
}

static double locate_item(wd_script *script, double entity, const place *list, int32_t index,
                          bool to_write) {
    place item = item_of(list, (size_t)index);
    return (double)(intptr_t)find(script, entity, &item, to_write);
}

/* Of an array or a list; -1 if it is not there. */
static int32_t length_of(wd_script *script, double entity, const place *list) {
    const uint8_t *value = find(script, entity, list, false);
    return value ? (int32_t)length_at(list->type, value) : -1;
}

static void set_number(lua_State *lua, const char *key, double number) {
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, key);
}

static void set_text(lua_State *lua, const char *key, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static void set_type(lua_State *lua, const char *key, const wd_type *type) {
    lua_pushlightuserdata(lua, (void *)type);
    lua_setfield(lua, -2, key);
}

/* find_component(name, id or {type = NAME}) gives its id, name, type, size, and whether it is
 * unique. */
static int native_find_component(lua_State *lua) {
    wd_script *script = wd_script_running(lua);
    msgpack_object key = wd_lua_to_object(lua, 1);
    wd_error error;
    const wd_registration *component = wd_decode_component(script->schema, &key, &error);
    if (!component) {
        wd_lua_raise(lua, &error);
    }
    lua_pushnumber(lua, component->id);
    lua_pushstring(lua, component->name);
    lua_pushlightuserdata(lua, (void *)component->type);
    lua_pushnumber(lua, component->type->size);
    lua_pushboolean(lua, component->unique);
    return 5;
}

/* describe_type(type) gives a Type: see lua/layout.lua. */
static int native_describe_type(lua_State *lua) {
    const wd_type *type = lua_touserdata(lua, 1);
    lua_newtable(lua);
    set_text(lua, "name", type->name);
    set_number(lua, "size", type->size);
    if (type->kind == WD_ARRAY) {
        set_number(lua, "length", type->length);
    }
    if (type->kind == WD_ARRAY || type->kind == WD_LIST) {
        set_type(lua, "element", type->element);
    } else if (type->kind == WD_STRUCT) {
        lua_newtable(lua);
        for (const wd_field *field = type->fields; field < type->fields + type->field_count;
             field++) {
            if (!field->hidden) {
                lua_newtable(lua);
                set_text(lua, "name", field->name);
                set_number(lua, "offset", field->offset);
                set_type(lua, "type", field->type);
                lua_rawseti(lua, -2, (int)lua_objlen(lua, -2) + 1);
            }
        }
        lua_setfield(lua, -2, "fields");
    }
    return 1;
}

/* new_place(outer?, index?, component, offset, depth, type). The caller keeps `outer` alive. */
static int native_new_place(lua_State *lua) {
    place at = {
        .outer = lua_touserdata(lua, 1),
        .index = (size_t)lua_tointeger(lua, 2) - 1,
        .component = (wd_component)lua_tointeger(lua, 3),
        .offset = (uint32_t)lua_tointeger(lua, 4),
        .depth = (uint32_t)lua_tointeger(lua, 5),
        .type = lua_touserdata(lua, 6),
    };
    *(place *)lua_newuserdata(lua, sizeof at) = at;
    return 1;
}

/* read_value(type, address) gives a copy. */
static int native_read_value(lua_State *lua) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): see locate
    wd_lua_push_value(lua, lua_touserdata(lua, 1), (const void *)(intptr_t)lua_tonumber(lua, 2));
    return 1;
}

/* A write to a place that exists. */
typedef struct change {
    wd_script *script;
    double entity;
    const place *at;
    const char *name;
    wd_error error;
} change;

/* The natives below all begin with (entity, place, name). */
static change begin_change(lua_State *lua) {
    wd_lua_checkpoint(lua);
    change self = {.script = wd_script_of(lua),
                   .entity = lua_tonumber(lua, 1),
                   .at = lua_touserdata(lua, 2),
                   .name = lua_tostring(lua, 3)};
    if (!wd_runtime_check_writable(self.script->runtime, self.name, &self.error)) {
        wd_lua_raise(lua, &self.error);
    }
    WD_CHECK(find(self.script, self.entity, self.at, false));
    return self;
}

static int end_change(lua_State *lua, const change *self, bool ok) {
    wd_vm_touch(self->script->vm);
    if (!ok) {
        wd_lua_raise(lua, &self->error);
    }
    return 0;
}

static bool decode(change *self, const place *at, const msgpack_object *given, void *value) {
    const wd_type *type = at->type;
    if (wd_object_is_nil(given) && type->kind != WD_ENTITY && type->kind != WD_ANY) {
        return wd_fail(&self->error, WD_BAD_VALUE, "%s is %s, and cannot be nil", self->name,
                       type->name);
    }
    wd_decoder decoder = *wd_runtime_script_decoder(self->script->runtime);
    decoder.depth = at->depth;
    return wd_decode_value(&decoder, type, given, self->name, value, NULL, &self->error);
}

/* The outermost list around a place is the largest, so it alone can pass the limit. */
static bool check_growth(change *self, const place *at, size_t old_bytes, size_t new_bytes) {
    if (new_bytes <= old_bytes) {
        return true;
    }
    const place *list = NULL;
    for (const place *outer = at->outer; outer; outer = outer->outer) {
        list = outer->type->kind == WD_LIST ? outer : list;
    }
    const wd_limits *limits = wd_runtime_limits(self->script->runtime);
    size_t list_bytes =
        list ? wd_stored_size(list->type, find(self->script, self->entity, list, false)) -
                   sizeof(uint32_t) + new_bytes - old_bytes
             : 0;
    return WD_WITHIN(limits, value_bytes, list_bytes, WD_TOO_LARGE, "the size of a list",
                     &self->error) &&
           WD_WITHIN(limits, world_bytes, wd_world_bytes(self->script->world), WD_OVERLOADED,
                     "the memory that the world takes", &self->error);
}

/* write_value(entity, place, name, value, keeps_the_rest). Unless it `keeps_the_rest`, the fields
 * that the value leaves out become zero. */
static int native_write_value(lua_State *lua) {
    msgpack_object given = wd_lua_to_object(lua, 4);
    change self = begin_change(lua);
    const wd_type *type = self.at->type;
    const uint8_t *old = find(self.script, self.entity, self.at, false);
    uint8_t *value = wd_arena_alloc(&wd_vm_frame(self.script->vm)->arena, type->size);
    if (lua_toboolean(lua, 5)) {
        wd_value_retain(type, memcpy(value, old, type->size), 1);
    }
    bool ok = decode(&self, self.at, &given, value) &&
              check_growth(&self, self.at, wd_stored_size(type, old), wd_stored_size(type, value));
    if (ok && !wd_value_equal(type, old, value)) {
        uint8_t *stored = find(self.script, self.entity, self.at, true);
        wd_value_retain(type, value, 1);
        wd_value_release(type, stored, 1);
        memcpy(stored, value, type->size);
    }
    wd_value_release(type, value, 1);
    return end_change(lua, &self, ok);
}

/* insert_item(entity, list, name, position, value) */
static int native_insert_item(lua_State *lua) {
    msgpack_object given = wd_lua_to_object(lua, 5);
    change self = begin_change(lua);
    place item = item_of(self.at, (size_t)lua_tointeger(lua, 4) - 1);
    size_t size = item.type->size;
    uint8_t *value = wd_arena_alloc(&wd_vm_frame(self.script->vm)->arena, size);
    bool ok = decode(&self, &item, &given, value) &&
              check_growth(&self, &item, 0, wd_stored_size(item.type, value));
    if (ok) {
        uint8_t *list = find(self.script, self.entity, self.at, true);
        size_t length = length_at(self.at->type, list);
        WD_CHECK(item.index <= length);
        uint8_t *gap =
            resize_list(self.script, self.at->type, list, length + 1) + item.index * size;
        memmove(gap + size, gap, (length - item.index) * size);
        wd_value_retain(item.type, memcpy(gap, value, size), 1);
    }
    wd_value_release(item.type, value, 1);
    return end_change(lua, &self, ok);
}

/* remove_item(entity, list, name, position) */
static int native_remove_item(lua_State *lua) {
    change self = begin_change(lua);
    const wd_type *type = self.at->type;
    uint8_t *list = find(self.script, self.entity, self.at, true);
    size_t index = (size_t)lua_tointeger(lua, 4) - 1, length = length_at(type, list),
           size = type->element->size;
    WD_CHECK(index < length);
    uint8_t *gap = resize_list(self.script, type, list, length) + index * size;
    wd_value_release(type->element, gap, 1);
    memmove(gap, gap + size, (length - 1 - index) * size);
    resize_list(self.script, type, list, length - 1);
    return end_change(lua, &self, true);
}

/* check_writable(what) raises in a read-only call. */
static int native_check_writable(lua_State *lua) {
    wd_error error;
    if (!wd_runtime_check_writable(wd_script_of(lua)->runtime, luaL_checkstring(lua, 1), &error)) {
        wd_lua_raise(lua, &error);
    }
    return 0;
}

void wd_refs_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"find_component", native_find_component},
        {"describe_type", native_describe_type},
        {"new_place", native_new_place},
        {"read_value", native_read_value},
        {"write_value", native_write_value},
        {"insert_item", native_insert_item},
        {"remove_item", native_remove_item},
        {"check_writable", native_check_writable},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    wd_vm_add_pointer(lua, "is_current", "uint8_t (*)(void *, double)", (void *)is_current);
    wd_vm_add_pointer(lua, "locate", "double (*)(void *, double, int32_t, bool)", (void *)locate);
    wd_vm_add_pointer(lua, "locate_item", "double (*)(void *, double, void *, int32_t, bool)",
                      (void *)locate_item);
    wd_vm_add_pointer(lua, "length_of", "int32_t (*)(void *, double, void *)", (void *)length_of);
    wd_vm_add_pointer(lua, "blob_data", "const char *(*)(void *)", (void *)wd_blob_data);
    wd_vm_add_pointer(lua, "blob_size", "size_t (*)(void *)", (void *)wd_blob_size_bytes);
}
