/* What lua/refs.lua needs: layouts, the addresses of values, and fields that are not numbers. */
#include "game/script.h"
#include "vm/values.h"
#include "world/entity.h"

/* Whether the call that made a ref is still under way. */
static bool is_current(wd_script *script, double serial) {
    for (size_t depth = script->vm->depth; depth-- > 0;) {
        if (script->vm->frames[depth].serial == serial) {
            return true;
        }
    }
    return false;
}

/* The value's address, or zero. */
static double locate(wd_script *script, double entity, int32_t component, double serial,
                     bool to_write) {
    if (!is_current(script, serial) ||
        (to_write && wd_engine_moment(script->engine)->is_read_only)) {
        return 0;
    }
    wd_entity id = wd_entity_of_number(entity);
    const void *value = to_write ? wd_entity_ref(script->world, id, (wd_component)component)
                                 : wd_entity_get(script->world, id, (wd_component)component);
    return (double)(intptr_t)value;
}

static bool has_component(wd_script *script, double entity, int32_t component) {
    return wd_entity_has(script->world, wd_entity_of_number(entity), &(wd_component){component}, 1);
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

/* find_component(name, id or {type = NAME}) gives its id, name, type and size. */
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
    return 4;
}

/* describe_type(type) gives a Type: see lua/layout.lua. */
static int native_describe_type(lua_State *lua) {
    const wd_type *type = lua_touserdata(lua, 1);
    lua_newtable(lua);
    set_text(lua, "name", type->name);
    set_number(lua, "size", type->size);
    if (type->kind == WD_ARRAY) {
        set_number(lua, "length", type->length);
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

/* read_value(type, address) gives a copy. */
static int native_read_value(lua_State *lua) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Lua keeps addresses as numbers, which it need not
    // box
    wd_lua_push_value(lua, lua_touserdata(lua, 1), (const void *)(intptr_t)lua_tonumber(lua, 2));
    return 1;
}

static bool assign(wd_script *script, wd_entity entity, const wd_registration *component,
                   size_t offset, const wd_type *type, const char *path,
                   const msgpack_object *given, wd_error *error) {
    if (wd_object_is_nil(given) && type->kind != WD_ENTITY && type->kind != WD_ANY) {
        return wd_fail(error, WD_BAD_VALUE, "%s is %s, and cannot be nil", path, type->name);
    }
    uint8_t *value =
        wd_arena_copy(&wd_vm_frame(script->vm)->arena,
                      wd_entity_get(script->world, entity, component->id), component->type->size);
    wd_value_retain(component->type, value, 1);
    bool ok = wd_decode_value(wd_engine_script_decoder(script->engine), type, given, path,
                              value + offset, NULL, error);
    if (ok) {
        wd_entity_overwrite(script->world, entity, component->id, value);
    }
    wd_value_release(component->type, value, 1);
    wd_vm_touch(script->vm);
    return ok;
}

/* write_value(entity, component, offset, type, path, value), for an entity that has the component.
 */
static int native_write_value(lua_State *lua) {
    wd_script *script = wd_script_of(lua);
    wd_lua_checkpoint(lua);
    msgpack_object given = wd_lua_to_object(lua, 6);
    wd_error error;
    if (!wd_engine_check_writable(script->engine, lua_tostring(lua, 5), &error) ||
        !assign(script, wd_entity_of_number(lua_tonumber(lua, 1)),
                wd_schema_component(script->schema, (uint64_t)lua_tointeger(lua, 2)),
                (size_t)lua_tointeger(lua, 3), lua_touserdata(lua, 4), lua_tostring(lua, 5), &given,
                &error)) {
        wd_lua_raise(lua, &error);
    }
    return 0;
}

/* check_writable(what) raises in a read-only call. */
static int native_check_writable(lua_State *lua) {
    wd_error error;
    if (!wd_engine_check_writable(wd_script_of(lua)->engine, luaL_checkstring(lua, 1), &error)) {
        wd_lua_raise(lua, &error);
    }
    return 0;
}

void wd_refs_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"find_component", native_find_component}, {"describe_type", native_describe_type},
        {"read_value", native_read_value},         {"write_value", native_write_value},
        {"check_writable", native_check_writable}, {0},
    };
    wd_vm_add_natives(lua, natives, script);
    wd_vm_add_pointer(lua, "is_current", "uint8_t (*)(void *, double)", (void *)is_current);
    wd_vm_add_pointer(lua, "locate", "double (*)(void *, double, int32_t, double, bool)",
                      (void *)locate);
    wd_vm_add_pointer(lua, "has_component", "uint8_t (*)(void *, double, int32_t)",
                      (void *)has_component);
    wd_vm_add_pointer(lua, "blob_data", "const char *(*)(void *)", (void *)wd_blob_data);
    wd_vm_add_pointer(lua, "blob_size", "size_t (*)(void *)", (void *)wd_blob_size_bytes);
}
