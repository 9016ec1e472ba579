#include "testing/rig.h"

#include "engine/runtime.h"
#include "protocol/frame.h"
#include "protocol/message.h"
#include "vm/call.h"
#include "vm/values.h"

static const double FIRST_UNIX_SECONDS = 1700000000;

static void settle(wd_rig *rig) {
    for (bool busy = true; busy;) {
        busy = wd_engine_advance(rig->engine, rig->now) <= rig->now.monotonic_ns;
        if (wd_engine_take_commit(rig->engine)) {
            wd_engine_commit_done(rig->engine);
            busy = true;
        }
        while (wd_engine_take_ready(rig->engine)) {
            /* Their output waits until the test asks for it. */
        }
    }
}

bool wd_rig_open(wd_rig *rig, const wd_engine_def *def, wd_error *error) {
    wd_engine_def paused = *def;
    paused.paused = true;
    rig->engine = wd_engine_create(&paused);
    rig->now = (wd_now){.monotonic_ns = 1, .unix_seconds = FIRST_UNIX_SECONDS};
    if (!wd_engine_start(rig->engine, rig->now, error)) {
        return false;
    }
    settle(rig);
    return true;
}

void wd_rig_close(wd_rig *rig) {
    wd_engine_destroy(rig->engine);
    wd_vector_free(&rig->sessions);
    rig->engine = NULL;
}

static wd_rig *rig_of(lua_State *lua) {
    wd_rig *rig = lua_touserdata(lua, lua_upvalueindex(1));
    WD_CHECK(rig->engine);
    return rig;
}

static wd_session *session_of(lua_State *lua) {
    wd_rig *rig = rig_of(lua);
    size_t number = (size_t)luaL_checkinteger(lua, 1);
    WD_CHECK(number < rig->sessions.count);
    return rig->sessions.items[number];
}

/* connect() gives a session's number. */
static int native_connect(lua_State *lua) {
    wd_rig *rig = rig_of(lua);
    lua_pushinteger(lua, (lua_Integer)rig->sessions.count);
    wd_vector_push(&rig->sessions, wd_session_open(rig->engine, NULL, NULL));
    return 1;
}

/* disconnect(session), after which its number is not to be used. */
static int native_disconnect(lua_State *lua) {
    wd_session_release(session_of(lua));
    settle(rig_of(lua));
    return 0;
}

/* request(session, method, args...) returns when the world has nothing more to do. */
static int native_request(lua_State *lua) {
    wd_lua_checkpoint(lua);
    msgpack_object args = wd_lua_to_list(lua, 3, lua_gettop(lua));
    wd_buffer *request = &wd_vm_frame(wd_vm_of(lua))->buffer;
    request->size = 0;
    wd_pack_request_head(request, 1, luaL_checkstring(lua, 2));
    wd_pack_object(request, &args);
    wd_session_receive(session_of(lua), wd_buffer_bytes(request));
    settle(rig_of(lua));
    return 0;
}

/* take_messages(session) gives a list of those that it has been sent. */
static int native_take_messages(lua_State *lua) {
    static const wd_frame_limits any = {UINT64_MAX, WD_DEEPEST_MESSAGE, UINT64_MAX};
    wd_buffer *output = wd_session_output(session_of(lua));
    lua_newtable(lua);
    size_t size_bytes;
    for (size_t at = 0, count = 1; at < output->size; at += size_bytes, count++) {
        wd_bytes rest = {output->data + at, output->size - at};
        wd_error error = {WD_SCRIPT_ERROR, "a message was cut short"};
        if (wd_frame_scan(&(wd_scanner){0}, rest, &any, &size_bytes, &error) != WD_SCAN_WHOLE) {
            wd_lua_raise(lua, &error);
        }
        wd_lua_push_packed(lua, (wd_bytes){rest.data, size_bytes});
        lua_rawseti(lua, -2, (int)count);
    }
    output->size = 0;
    wd_session_set_unsent(session_of(lua), 0);
    return 1;
}

/* pass_tick() moves both real clocks on by the length of a tick. */
static int native_pass_tick(lua_State *lua) {
    wd_rig *rig = rig_of(lua);
    double dt_seconds = wd_runtime_moment(wd_engine_runtime(rig->engine))->dt_seconds;
    rig->now.monotonic_ns += (uint64_t)(dt_seconds * 1e9) + 1;
    rig->now.unix_seconds += dt_seconds;
    return 0;
}

static int native_set_clock(lua_State *lua) {
    rig_of(lua)->now.unix_seconds = luaL_checknumber(lua, 1);
    return 0;
}

/* script_error() gives the message of the last, or nil if there has been none. */
static int native_script_error(lua_State *lua) {
    const char *last;
    lua_pushstring(
        lua, wd_runtime_script_errors(wd_engine_runtime(rig_of(lua)->engine), &last) ? last : NULL);
    return 1;
}

void wd_rig_add_natives(lua_State *lua, wd_rig *rig) {
    static const luaL_Reg natives[] = {
        {"connect", native_connect},           {"disconnect", native_disconnect},
        {"request", native_request},           {"take_messages", native_take_messages},
        {"pass_tick", native_pass_tick},       {"set_clock", native_set_clock},
        {"script_error", native_script_error}, {0},
    };
    wd_vm_add_natives(lua, natives, rig);
    lua_newtable(lua);
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        if (method->flags & WD_IN_TEST) {
            lua_pushstring(lua, method->args);
            lua_setfield(lua, -2, method->name);
        }
    }
    wd_vm_set_native(lua, "wire_methods");
}
