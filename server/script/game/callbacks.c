#include "game/callbacks.h"

#include <stdio.h>

#include "game/loops.h"
#include "game/profile.h"
#include "schema/route.h"
#include "vm/values.h"

/* One call of a declaration. Its body finds the declaration's table at TABLE on the stack. */
typedef struct task task;

struct task {
    wd_declaration *declaration;
    wd_budget_kind budget;
    wd_entity entity; /* to name in an error; if zero, becomes the one that a loop failed on */
    void (*body)(lua_State *lua, const task *job);
    const void *input;
    void *output;
};

enum { TABLE = 1 };

static void prepare(lua_State *lua, void *context) {
    const task *job = context;
    wd_script *script = job->declaration->script;
    wd_vm *vm = script->vm;
    if (vm->depth == 1) {
        vm->shared.dt = wd_vm_frame(vm)->dt = wd_runtime_moment(script->runtime)->dt_seconds;
    }
    if (vm->depth == 1 && vm->shared.untidy) {
        wd_vm_get_native(lua, "tidy_refs");
        lua_call(lua, 0, 0);
    }
    if (script->schema_version != script->schema->version) {
        wd_vm_get_native(lua, "forget_layouts");
        lua_call(lua, 0, 0);
        script->schema_version = script->schema->version;
    }
    if (script->profile && vm->depth == 1) {
        wd_profile_enter(lua, script);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, job->declaration->table_ref);
    job->body(lua, job);
}

static void name_entity(wd_error *error, wd_entity entity) {
    enum { ROOM_BYTES = 140 }; /* for these words and the fields */
    if (entity && error->code == WD_SCRIPT_ERROR && !wd_error_number(error, WD_ERROR_ENTITY)) {
        wd_fail_from(error, error->code, error, "%.*s (at entity %" PRIu64 ")",
                     (int)sizeof error->message - ROOM_BYTES, error->message, entity);
        wd_error_add_number(error, WD_ERROR_ENTITY, entity);
    }
}

static bool run_task(task *job, wd_error *error) {
    wd_script *script = job->declaration->script;
    const char *source = job->declaration->source;
    size_t open_loops = (size_t)script->vm->shared.loops;
    wd_error failure;
    bool ok =
        wd_vm_call(script->vm, &(wd_vm_call_def){source, job->budget, prepare, job}, &failure);
    wd_entity culprit = wd_loop_entity(script, open_loops);
    wd_loops_end(script, open_loops);
    if (script->profile && script->vm->depth == 0) {
        wd_profile_leave(script, source);
    }
    if (ok) {
        return true;
    }
    job->entity = job->entity ? job->entity : culprit;
    name_entity(&failure, job->entity);
    if (script->vm->overran) {
        wd_runtime_note_overrun(script->runtime);
    }
    return wd_fail_from(error, failure.code, &failure, "%s", failure.message);
}

/* Pushes the function under `key`, and the world object as its first argument. */
static void push_function(lua_State *lua, const task *job, const char *key) {
    lua_getfield(lua, TABLE, key);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, job->declaration->script->world_ref);
}

static void push_entity(lua_State *lua, wd_entity entity) {
    if (entity) {
        lua_pushnumber(lua, (double)entity);
    } else {
        lua_pushnil(lua);
    }
}

/* Arguments that were left out are an empty table, so that `args.size or 10` works. */
static void push_args(lua_State *lua, wd_bytes packed) {
    wd_lua_push_packed(lua, packed);
    if (lua_isnil(lua, -1)) {
        lua_pop(lua, 1);
        lua_newtable(lua);
    }
}

/* Systems and watchers */

static void resolve_reads(lua_State *lua, wd_declaration *system) {
    lua_getfield(lua, TABLE, "reads");
    msgpack_object list = wd_lua_to_object(lua, -1);
    size_t count = list.type == MSGPACK_OBJECT_ARRAY ? list.via.array.size : 0;
    wd_component *ids = WD_ARENA_NEW(&system->script->arena, wd_component, count);
    for (size_t i = 0; i < count; i++) {
        wd_error error;
        const wd_registration *component =
            wd_decode_component(system->script->schema, &list.via.array.ptr[i], &error);
        if (!component) {
            wd_lua_raise(lua, &error);
        }
        ids[i] = component->id;
    }
    system->reads = (wd_terms){ids, count};
}

static void load_system(lua_State *lua, const task *job) {
    resolve_reads(lua, job->declaration);
    push_function(lua, job, "load");
    lua_call(lua, 1, 0);
}

bool wd_lua_system_load(void *context, const wd_filter *filter, wd_error *error) {
    (void)filter;
    return run_task(&(task){context, WD_BUDGET_LOAD, .body = load_system}, error);
}

static void call_with_world(lua_State *lua, const task *job) {
    push_function(lua, job, job->input);
    lua_call(lua, 1, 0);
}

bool wd_lua_system_destroy(void *context, wd_error *error) {
    return run_task(&(task){context, WD_BUDGET_LOAD, .body = call_with_world, .input = "destroy"},
                    error);
}

/* After an error the loop is still open, so that run_task can blame its entity. */
static void run_system(lua_State *lua, const task *job) {
    wd_declaration *system = job->declaration;
    const wd_system_run *run = job->input;
    wd_vm *vm = system->script->vm;
    vm->shared.dt = wd_vm_frame(vm)->dt = run->dt_seconds;
    push_function(lua, job, "run");
    if (!system->has_each) {
        lua_call(lua, 1, 0);
        return;
    }
    lua_pushlightuserdata(lua, wd_loop_begin(system->script, run->filter, system->reads));
    lua_call(lua, 2, 1);
    if (lua_isstring(lua, -1)) {
        wd_error valid_text;
        wd_fail(&valid_text, WD_OK, "%.*s", (int)sizeof system->not_compiled - 1,
                lua_tostring(lua, -1));
        memcpy(system->not_compiled, valid_text.message, sizeof system->not_compiled);
    }
}

bool wd_lua_system_run(void *context, wd_system_run *run, wd_error *error) {
    wd_declaration *system = context;
    task job = {system, WD_BUDGET_SYSTEM, .body = run_system, .input = run};
    bool ok = run_task(&job, error);
    run->culprit = system->has_each ? job.entity : 0;
    run->not_compiled = system->not_compiled[0] ? system->not_compiled : NULL;
    return ok;
}

const char *const wd_lua_watch_keys[3] = {
    [WD_WATCH_ADDED] = "added",
    [WD_WATCH_MODIFIED] = "modified",
    [WD_WATCH_REMOVED] = "removed",
};

static void call_with_entity(lua_State *lua, const task *job) {
    push_function(lua, job, job->input);
    push_entity(lua, job->entity);
    lua_call(lua, 2, 0);
}

bool wd_lua_system_watch(void *context, wd_watch_event event, wd_entity entity, wd_error *error) {
    return run_task(&(task){context, WD_BUDGET_COMMAND, entity, .body = call_with_entity,
                            .input = wd_lua_watch_keys[event]},
                    error);
}

/* Commands */

typedef struct typed_value {
    const wd_type *type;
    const void *value;
} typed_value;

static void run_command(lua_State *lua, const task *job) {
    const typed_value *args = job->input;
    push_function(lua, job, "run");
    wd_lua_push_value(lua, args->type, args->value);
    lua_call(lua, 2, 1);
    wd_lua_pack(lua, -1, job->output);
}

bool wd_lua_command_run(void *context, const wd_type *type, const void *args, wd_buffer *result,
                        wd_error *error) {
    return run_task(&(task){context, WD_BUDGET_COMMAND, .body = run_command,
                            .input = &(typed_value){type, args}, .output = result},
                    error);
}

/* Hooks */

static void run_hook(lua_State *lua, const task *job) {
    const wd_hook_call *call = job->input;
    int top = lua_gettop(lua);
    push_function(lua, job, "run");
    switch (job->declaration->hook_kind) {
    case WD_ON_CREATE: push_args(lua, call->payload); break;
    case WD_ON_MIGRATION: break;
    case WD_ON_MESSAGE:
        push_entity(lua, call->entity);
        wd_lua_push_packed(lua, call->payload);
        break;
    case WD_ON_PARENT:
        push_entity(lua, call->entity);
        push_entity(lua, call->other);
        break;
    case WD_ON_INTERACT:
        wd_lua_push_value(lua, call->component->type, call->config);
        push_entity(lua, call->entity);
        push_entity(lua, call->other);
        break;
    case WD_ON_CONNECT:
        wd_lua_push_bytes(lua, call->identity);
        push_args(lua, call->payload);
        break;
    case WD_ON_JOIN:
    case WD_ON_LEAVE: wd_lua_push_bytes(lua, call->identity); break;
    case WD_ON_RETURNED:
        wd_lua_push_packed(lua, call->payload);
        for (int part = 1; part <= 3; part++) {
            lua_rawgeti(lua, -part, part);
        }
        lua_remove(lua, -4);
        break;
    case WD_ON_MIGRATE_MAIL:
        wd_lua_push_bytes(lua, call->name);
        push_args(lua, call->payload);
        break;
    case WD_ON_MIGRATE_MESSAGE:
        wd_lua_push_bytes(lua, call->name);
        wd_lua_push_packed(lua, call->payload);
        break;
    }
    lua_call(lua, lua_gettop(lua) - top - 1, 1);
    if (call->result) {
        wd_lua_pack(lua, -1, call->result);
    }
}

bool wd_lua_hook_run(void *context, const wd_hook_call *call, wd_error *error) {
    wd_declaration *hook = context;
    bool loading = hook->hook_kind == WD_ON_CREATE || hook->hook_kind == WD_ON_MIGRATION;
    bool at_other = hook->hook_kind == WD_ON_INTERACT && call->other;
    return run_task(&(task){hook, loading ? WD_BUDGET_LOAD : WD_BUDGET_COMMAND,
                            at_other ? call->other : call->entity, .body = run_hook, .input = call},
                    error);
}

/* Visitors. A handler is a reference into the registry, which is never zero. */

static void start_visit(lua_State *lua, const task *job) {
    wd_game_visit *visit = job->output;
    push_function(lua, job, "visit");
    lua_pushstring(lua, wd_route_name(visit->callback));
    lua_pushnumber(lua, visit->component->id);
    lua_pushstring(lua, wd_route_name(visit->component->route));
    lua_pushlightuserdata(lua, (void *)visit->methods);
    push_args(lua, visit->args);
    lua_call(lua, 6, 1);
    if (lua_isfunction(lua, -1)) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime only hands it back
        visit->handler = (void *)(intptr_t)luaL_ref(lua, LUA_REGISTRYINDEX);
    } else {
        wd_lua_pack(lua, -1, visit->result);
    }
}

bool wd_lua_visitor_visit(void *context, wd_game_visit *visit, wd_error *error) {
    bool ok =
        run_task(&(task){context, WD_BUDGET_COMMAND, .body = start_visit, .output = visit}, error);
    if (!ok && visit->handler) {
        wd_lua_visitor_release(context, visit->handler);
        visit->handler = NULL;
    }
    return ok;
}

static void handle_target(lua_State *lua, const task *job) {
    const wd_game_visit *visit = job->input;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, (int)(intptr_t)visit->handler);
    push_entity(lua, job->entity);
    wd_vm_get_native(lua, "ref");
    push_entity(lua, job->entity);
    lua_pushnumber(lua, visit->component->id);
    lua_call(lua, 2, 1);
    lua_call(lua, 2, 0);
}

bool wd_lua_visitor_handle(void *context, const wd_game_visit *visit, wd_entity entity,
                           wd_error *error) {
    return run_task(
        &(task){context, WD_BUDGET_COMMAND, entity, .body = handle_target, .input = visit}, error);
}

void wd_lua_visitor_release(void *context, void *handler) {
    const wd_declaration *visitor = context;
    luaL_unref(visitor->script->vm->aside, LUA_REGISTRYINDEX, (int)(intptr_t)handler);
}

/* Machines: see lua/machines.lua. */

static void step_machine(lua_State *lua, const task *job) {
    enum { VARS = -4, RECORD, NEXT, WAIT };
    wd_machine_step *step = job->output;
    push_function(lua, job, "step");
    push_entity(lua, step->entity);
    lua_pushnumber(lua, (double)step->state + 1);
    push_args(lua, step->vars);
    wd_lua_push_packed(lua, step->message);
    lua_pushboolean(lua, step->continuing);
    lua_pushboolean(lua, step->resumed);
    lua_call(lua, 7, 4);
    wd_lua_pack(lua, VARS, step->new_vars);
    step->suspended = !lua_isnil(lua, RECORD);
    if (step->suspended) {
        wd_bytes record = wd_lua_check_bytes(lua, RECORD);
        wd_buffer_append(step->record, record.data, record.size);
    }
    step->has_next = !lua_isnil(lua, NEXT);
    step->next = step->has_next ? (size_t)lua_tointeger(lua, NEXT) - 1 : 0;
    if (!lua_isnil(lua, WAIT)) {
        wd_lua_pack(lua, WAIT, step->wait);
    }
}

bool wd_lua_machine_step(void *context, wd_machine_step *step, wd_error *error) {
    bool ok = run_task(
        &(task){context, WD_BUDGET_COMMAND, step->entity, .body = step_machine, .output = step},
        error);
    if (!ok) {
        wd_lua_machine_forget(context, step->entity);
    }
    return ok;
}

typedef struct replaying {
    size_t state;
    wd_bytes record;
} replaying;

static void replay_machine(lua_State *lua, const task *job) {
    const replaying *what = job->input;
    lua_getfield(lua, TABLE, "replay");
    push_entity(lua, job->entity);
    lua_pushnumber(lua, (double)what->state + 1);
    wd_lua_push_bytes(lua, what->record);
    lua_call(lua, 3, 0);
}

/* It runs many steps at once, so it has the longer budget. */
bool wd_lua_machine_replay(void *context, wd_entity entity, size_t state, wd_bytes record,
                           wd_error *error) {
    return run_task(&(task){context, WD_BUDGET_SYSTEM, entity, .body = replay_machine,
                            .input = &(replaying){state, record}},
                    error);
}

/* It may come at any time, so it neither allocates nor raises. */
void wd_lua_machine_forget(void *context, wd_entity entity) {
    const wd_declaration *machine = context;
    lua_State *lua = machine->script->vm->aside;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, machine->table_ref);
    lua_rawgeti(lua, -1, 1);
    lua_pushnumber(lua, (double)entity);
    lua_rawget(lua, -2);
    if (!lua_isnil(lua, -1)) {
        lua_pushnumber(lua, (double)entity);
        lua_pushnil(lua);
        lua_rawset(lua, -4);
    }
    lua_settop(lua, 0);
}
