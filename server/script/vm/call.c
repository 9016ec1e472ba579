#include "vm/call.h"

#include <stdio.h>

#include "base/text.h"
#include "vm/budget.h"

enum { LEVELS_SEARCHED = 64, PLACE_BYTES = 160, KEPT_BUFFER_BYTES = 64 * 1024 };

static const char runtime_prefix[] = "[worldd] ";

/* The length of the "file:12: " that the text begins with, or zero. */
static size_t place_length(const char *text) {
    const char *colon = strchr(text, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || colon - text < 4 || memcmp(colon - 4, ".lua", 4) != 0 ||
        strncmp(colon + 1 + digits, ": ", 2) != 0) {
        return 0;
    }
    return (size_t)(colon - text) + digits + 3;
}

/* The innermost line of the game that `thread` is running; false if there is none. */
static bool find_place(lua_State *thread, char place[PLACE_BYTES]) {
    lua_Debug info;
    for (int level = 0; level < LEVELS_SEARCHED && lua_getstack(thread, level, &info); level++) {
        if (lua_getinfo(thread, "Sl", &info) && info.source[0] == '@' && info.currentline > 0) {
            snprintf(place, PLACE_BYTES, "%s:%d", info.source + 1, info.currentline);
            return true;
        }
    }
    return false;
}

/* Lua's own errors have their place only in their text, so this is where it becomes fields. */
static void add_place_fields(wd_error *error) {
    if (place_length(error->message)) {
        size_t file_bytes = strcspn(error->message, ":");
        wd_error_add_number(error, WD_ERROR_LINE,
                            strtoull(error->message + file_bytes + 1, NULL, 10));
        wd_error_add_text(error, WD_ERROR_FILE, (wd_bytes){error->message, file_bytes});
    }
}

/* Makes the message begin with a line of the game. `thread` may be NULL. An error passes through
 * Lua as its text alone, so the one that was raised last gets its fields back here. */
static void place_error(wd_vm *vm, lua_State *thread, const char *text, wd_error *error) {
    static const wd_error no_fields = {0};
    const wd_error *cause = strcmp(text, vm->raised.message) == 0 ? &vm->raised : &no_fields;
    if (strncmp(text, runtime_prefix, sizeof runtime_prefix - 1) == 0) {
        text += place_length(text);
    }
    char place[PLACE_BYTES];
    if (place_length(text)) {
        wd_fail_from(&vm->raised, WD_SCRIPT_ERROR, cause, "%s", text);
    } else {
        bool found = thread && find_place(thread, place);
        wd_fail_from(&vm->raised, WD_SCRIPT_ERROR, cause, "%s: %s",
                     found ? place : wd_vm_frame(vm)->source, text);
    }
    add_place_fields(&vm->raised);
    if (error) {
        *error = vm->raised;
    }
}

static void place_stop(wd_vm *vm, lua_State *thread) {
    if (vm->stop.code == WD_SCRIPT_ERROR) {
        vm->raised = vm->stop;
        place_error(vm, thread, vm->stop.message, &vm->stop);
    }
}

_Noreturn static void raise_text(lua_State *lua, const char *text) {
    lua_pushstring(lua, text);
    lua_error(lua);
    abort();
}

void wd_lua_checkpoint(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    if (wd_budget_needs_review(vm) && !wd_budget_review(vm, lua)) {
        place_stop(vm, lua);
        raise_text(lua, vm->stop.message);
    }
}

void wd_lua_raise(lua_State *lua, const wd_error *error) {
    wd_vm *vm = wd_vm_of(lua);
    if (error->code == WD_REJECTED) {
        wd_vm_stop(vm, error);
    }
    wd_lua_checkpoint(lua);
    vm->raised = *error;
    if (error->code != WD_SCRIPT_ERROR) {
        wd_fail_from(&vm->raised, WD_SCRIPT_ERROR, error, "%s (%s)", error->message,
                     wd_code_name(error->code));
    }
    place_error(vm, lua, vm->raised.message, NULL);
    raise_text(lua, vm->raised.message);
}

static bool is_stack_overflow(const char *text) {
    static const char ending[] = ": stack overflow";
    size_t length = strlen(text), ending_length = sizeof ending - 1;
    return strcmp(text, ending + 2) == 0 ||
           (length > ending_length && strcmp(text + length - ending_length, ending) == 0);
}

/* A game may raise any value. */
static const char *describe_raised(lua_State *lua, int index) {
    if (lua_isstring(lua, index)) {
        return lua_tostring(lua, index);
    }
    if (luaL_callmeta(lua, index, "__tostring") && lua_isstring(lua, -1)) {
        return lua_tostring(lua, -1);
    }
    if (lua_istable(lua, index)) {
        lua_pushliteral(lua, "message");
        lua_rawget(lua, index);
        if (lua_isstring(lua, -1)) {
            return lua_tostring(lua, -1);
        }
    }
    return lua_pushfstring(lua, "error with a %s value", luaL_typename(lua, index));
}

static void note_overflow(wd_vm *vm, lua_State *thread, const char *text) {
    if (is_stack_overflow(text) && !vm->shared.stopped) {
        wd_error error;
        wd_fail(&error, WD_SCRIPT_ERROR, "%s: the recursion does not end", text);
        place_error(vm, thread, error.message, &error);
        wd_budget_overrun(vm, &error);
        vm->budget.stack_ran_out = true;
    }
}

/* explain(raised, thread?) gives the message for an error that was raised in that thread. */
static int native_explain(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    lua_State *thread = lua_isthread(lua, 2) ? lua_tothread(lua, 2) : lua;
    const char *text = vm->shared.stopped ? vm->stop.message : describe_raised(lua, 1);
    note_overflow(vm, thread, text);
    wd_error error;
    place_error(vm, thread, text, &error);
    lua_pushstring(lua, error.message);
    return 1;
}

/* caught(raised) raises again what a game may not catch. */
static int native_caught(lua_State *lua) {
    if (lua_type(lua, 1) == LUA_TSTRING) {
        note_overflow(wd_vm_of(lua), lua, lua_tostring(lua, 1));
    }
    wd_lua_checkpoint(lua);
    return 0;
}

static int native_checkpoint(lua_State *lua) {
    wd_lua_checkpoint(lua);
    return 0;
}

/* afford(bytes), before making something of a known size. */
static int native_afford(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    if (lua_tonumber(lua, 1) > (double)vm->def.limits->lua_heap_bytes) {
        wd_budget_overrun_heap(vm);
    }
    wd_lua_checkpoint(lua);
    return 0;
}

static int native_fail(lua_State *lua) {
    wd_error error;
    wd_fail(&error, WD_SCRIPT_ERROR, "%s", luaL_checkstring(lua, 1));
    wd_lua_raise(lua, &error);
}

/* where() gives the game's present "file:line". */
static int native_where(lua_State *lua) {
    char place[PLACE_BYTES];
    lua_pushstring(lua, find_place(lua, place) ? place : wd_vm_frame(wd_vm_of(lua))->source);
    return 1;
}

/* hint(wrong, names) gives "; did you mean ...?", or "". */
static int native_hint(lua_State *lua) {
    wd_hint hint = {.wrong = wd_lua_check_bytes(lua, 1)};
    for (int i = 1; i <= (int)lua_objlen(lua, 2); i++) {
        lua_rawgeti(lua, 2, i);
        wd_hint_offer_bytes(&hint, wd_lua_check_bytes(lua, -1));
        lua_pop(lua, 1);
    }
    lua_pushstring(lua, wd_hint_words(&hint));
    return 1;
}

static int enter(lua_State *lua) {
    const wd_vm_call_def *call = lua_touserdata(lua, 1);
    lua_settop(lua, 0);
    const wd_vm *vm = wd_vm_of(lua);
    if (vm->depth > 1 || vm->shared.stopped) {
        wd_lua_checkpoint(lua);
    }
    call->body(lua, call->context);
    return 0;
}

static void show_frame(wd_vm *vm) {
    vm->shared.depth = (int32_t)vm->depth;
    vm->shared.serial = vm->depth ? wd_vm_frame(vm)->serial : 0;
    vm->shared.dt = vm->depth ? wd_vm_frame(vm)->dt : 0;
    wd_vm_touch(vm);
}

static lua_State *push_frame(wd_vm *vm, const wd_vm_call_def *call) {
    if (vm->depth == 0) {
        vm->shared.stopped = false;
        wd_budget_start(vm, call->budget);
    }
    lua_State *lua = vm->depth ? wd_vm_frame(vm)->thread : vm->thread;
    wd_frame *frame = &vm->frames[vm->depth++];
    frame->source = call->source;
    frame->serial = ++vm->last_serial;
    frame->dt = vm->shared.dt;
    frame->thread = lua;
    show_frame(vm);
    return lua;
}

static void pop_frame(wd_vm *vm) {
    wd_frame *frame = wd_vm_frame(vm);
    wd_arena_rewind(&frame->arena, (wd_arena_mark){0});
    wd_buffer_reset(&frame->buffer, KEPT_BUFFER_BYTES);
    if (frame->zone) {
        msgpack_zone_clear(frame->zone);
    }
    vm->depth--;
    show_frame(vm);
}

/* LuaJIT gives up a trace that an error has cut short at its next call, and crashes if no Lua
 * function is then on the stack. Other errors have called their handler in time. */
static void end_recording(lua_State *lua) {
    wd_vm_get_native(lua, "pass");
    if (lua_pcall(lua, 0, 0, 0) != 0) {
        lua_pop(lua, 1);
    }
}

/* Nothing here may raise: a nested call runs beneath the engine, which holds resources. So the
 * thread's few slots are those that Lua keeps free for the C function that called the engine. */
bool wd_vm_call(wd_vm *vm, const wd_vm_call_def *call, wd_error *error) {
    if (vm->depth == WD_CALL_DEPTH) {
        wd_error deep;
        wd_fail(&deep, WD_SCRIPT_ERROR,
                "%s: stack overflow: callbacks run each other more than %d deep", call->source,
                WD_CALL_DEPTH);
        wd_budget_overrun(vm, &deep);
        return wd_fail_from(error, vm->stop.code, &vm->stop, "%s", vm->stop.message);
    }
    lua_State *lua = push_frame(vm, call);
    int top = lua_gettop(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, vm->handler_ref);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, vm->entry_ref);
    lua_pushlightuserdata(lua, (void *)call);
    int status = lua_pcall(lua, 1, 0, top + 1);
    bool ok = status == 0;
    if (!ok) {
        const char *text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "error";
        note_overflow(vm, NULL, text);
        place_error(vm, NULL, text, error);
    }
    lua_settop(lua, top);
    if (status == LUA_ERRMEM) {
        end_recording(lua);
    }
    if (vm->depth == 1) {
        wd_budget_finish(vm);
    }
    if (vm->shared.stopped) {
        place_stop(vm, NULL);
        ok = wd_fail_from(error, vm->stop.code, &vm->stop, "%s", vm->stop.message);
    }
    pop_frame(vm);
    return ok;
}

void wd_call_open(lua_State *lua) {
    static const luaL_Reg natives[] = {
        {"afford", native_afford}, {"explain", native_explain},
        {"caught", native_caught}, {"checkpoint", native_checkpoint},
        {"fail", native_fail},     {"where", native_where},
        {"hint", native_hint},     {0},
    };
    wd_vm *vm = wd_vm_of(lua);
    wd_vm_add_natives(lua, natives, NULL);
    lua_pushcfunction(lua, enter);
    vm->entry_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_pushcfunction(lua, native_explain);
    vm->handler_ref = luaL_ref(lua, LUA_REGISTRYINDEX);
}
