#include "game/prepared.h"

#include "game/loops.h"
#include "methods/preparing.h"
#include "methods/rows.h"
#include "methods/sending.h"
#include "methods/values.h"
#include "vm/values.h"

typedef bool read_fn(wd_call *call, wd_prepared_call *self);

static wd_terms keep_terms(wd_prepared_call *self, wd_terms terms) {
    return (wd_terms){wd_arena_copy(&self->arena, terms.ids, terms.count * sizeof *terms.ids),
                      terms.count};
}

static bool read_components(wd_call *call, wd_prepared_call *self) {
    wd_terms components = {0};
    bool ok = wd_call_components(call, wd_call_arg(call, 1), "components", &components);
    self->args->components = keep_terms(self, components);
    return ok;
}

static bool read_get(wd_call *call, wd_prepared_call *self) {
    self->args->names_components = wd_call_arg(call, 1) != NULL;
    return wd_call_entity(call, wd_call_arg(call, 0), "the entity", &self->args->entity) &&
           (!self->args->names_components || read_components(call, self));
}

static bool read_values(wd_call *call, wd_prepared_call *self) {
    return wd_values_read(call, wd_call_arg(call, 1), &self->args->values);
}

static bool read_create(wd_call *call, wd_prepared_call *self) {
    wd_creation *creation = &self->args->creation;
    bool ok = wd_creation_read(call, creation, &self->args->values);
    creation->name = wd_arena_copy_bytes(&self->arena, creation->name);
    creation->owner = (wd_bytes){0};
    return ok;
}

static bool read_send(wd_call *call, wd_prepared_call *self) {
    wd_sending *sending = &self->args->sending;
    bool ok = wd_sending_read(call, sending, &self->payload);
    sending->name = wd_arena_copy_bytes(&self->arena, sending->name);
    sending->timer = wd_arena_copy_bytes(&self->arena, sending->timer);
    self->payload.size = 0;
    return ok;
}

static bool prepare_query(wd_call *call, wd_prepared_call *self) {
    return wd_prepared_query_read(call, wd_call_arg(call, 0), &self->arena, &self->args->query);
}

static bool read_nearest(wd_call *call, wd_prepared_call *self) {
    return prepare_query(call, self) &&
           (self->args->query.filter.near ||
            wd_fail(call->error, WD_BAD_REQUEST, "world:nearest needs a query with near"));
}

static bool read_query(wd_call *call, wd_prepared_call *self) {
    wd_paging *page = &self->args->page;
    bool ok = prepare_query(call, self) && wd_paging_read(call, &self->args->query, page);
    page->select = keep_terms(self, page->select);
    return ok;
}

/* Each takes the arguments of one of the protocol's methods. */
static const struct reader {
    const char *name;
    wd_method_id like;
    read_fn *read;
} readers[] = {
    {"get", WD_METHOD_get, read_get},          {"query", WD_METHOD_query, read_query},
    {"each", WD_METHOD_count, prepare_query},  {"entities", WD_METHOD_count, prepare_query},
    {"count", WD_METHOD_count, prepare_query}, {"nearest", WD_METHOD_count, read_nearest},
    {"has", WD_METHOD_has, read_components},   {"remove", WD_METHOD_remove, read_components},
    {"add", WD_METHOD_add, read_values},       {"set", WD_METHOD_set, read_values},
    {"create", WD_METHOD_create, read_create}, {"send", WD_METHOD_send, read_send},
};

static void clear(wd_prepared_call *self) {
    wd_values_release(&self->args->values);
    wd_prepared_query_release(&self->args->query);
    wd_arena_rewind(&self->arena, (wd_arena_mark){0});
    *self->args = (wd_arguments){.values.arena = &self->arena};
}

void wd_prepared_call_read(lua_State *lua, wd_prepared_call *self, const char *method, int first) {
    wd_lua_checkpoint(lua);
    msgpack_object args = wd_lua_to_list(lua, first, lua_gettop(lua));
    const struct reader *reader = readers;
    while (strcmp(reader->name, method) != 0) {
        WD_CHECK(++reader < readers + WD_COUNT(readers));
    }
    clear(self);
    self->args->schema_version = self->script->schema->version;
    wd_error error;
    wd_call call = wd_call_of_game(self->script->ops, NULL, &error);
    wd_method like = wd_methods[reader->like];
    like.name = method;
    call.method = &like;
    call.args = args.via.array;
    wd_arena_mark start = wd_arena_now(&call.state->scratch);
    bool ok = wd_method_check_args(call.method, &args, &error) && reader->read(&call, self);
    wd_arena_rewind(&call.state->scratch, start);
    if (!ok) {
        wd_lua_raise(lua, &error);
    }
}

static int collect(lua_State *lua) {
    wd_prepared_call *self = lua_touserdata(lua, 1);
    clear(self);
    if (self->walk) {
        wd_walk_destroy(self->walk);
    }
    wd_arena_free(&self->arena);
    wd_buffer_free(&self->payload);
    free(self->args);
    return 0;
}

wd_prepared_call *wd_prepared_call_push(lua_State *lua, wd_script *script) {
    wd_prepared_call *self = lua_newuserdata(lua, sizeof *self);
    if (luaL_newmetatable(lua, "wd_prepared_call")) {
        lua_pushcfunction(lua, collect);
        lua_setfield(lua, -2, "__gc");
    }
    lua_setmetatable(lua, -2);
    *self = (wd_prepared_call){.script = script, .args = WD_NEW(wd_arguments)};
    return self;
}

/* new_call() gives an empty one. The collector cannot see what such calls hold, so it is told. */
static int native_new_call(lua_State *lua) {
    wd_script *script = wd_script_running(lua);
    lua_gc(lua, LUA_GCSTEP, (int)(1 + script->walked_bytes / 1024));
    script->walked_bytes = 0;
    wd_prepared_call_push(lua, script);
    return 1;
}

/* prepare(call, method, ...) */
static int native_prepare(lua_State *lua) {
    wd_script_running(lua);
    wd_prepared_call_read(lua, lua_touserdata(lua, 1), lua_tostring(lua, 2), 3);
    return 0;
}

/* pack(value) gives it in the one form of a payload. */
static int native_pack(lua_State *lua) {
    wd_script *script = wd_script_of(lua);
    msgpack_object value = wd_lua_to_object(lua, 1);
    wd_buffer *packed = &wd_vm_frame(script->vm)->buffer;
    packed->size = 0;
    wd_error error;
    if (!wd_decode_any(&script->ops->state->script_decoder, &value, "it", 0, packed, &error)) {
        wd_lua_raise(lua, &error);
    }
    wd_lua_push_bytes(lua, wd_buffer_bytes(packed));
    return 1;
}

void wd_prepared_call_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"new_call", native_new_call},
        {"prepare", native_prepare},
        {"pack", native_pack},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    script->reading = wd_prepared_call_push(lua, script);
    luaL_ref(lua, LUA_REGISTRYINDEX);
}
