/* What lua/journal.lua and lua/folding.lua need. Entries are MessagePack values, one after another.
 */
#include "game/script.h"
#include "protocol/frame.h"
#include "vm/stack.h"
#include "vm/values.h"

/* Its upvalue is the buffer to use. */
static int pack_into(lua_State *lua) {
    wd_buffer *out = lua_touserdata(lua, lua_upvalueindex(1));
    out->size = 0;
    wd_lua_pack(lua, 1, out);
    wd_lua_push_bytes(lua, wd_buffer_bytes(out));
    return 1;
}

/* pack_entry(value) gives a string, or nil and a message. A state may be in the middle of
 * converting a table that has a ref in it, so this uses the memory of the next frame, and leaves
 * its own alone.
 */
static int native_pack(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    WD_CHECK(vm->depth < WD_CALL_DEPTH);
    wd_frame *frame = wd_vm_frame(vm), *spare = frame + 1;
    lua_pushlightuserdata(lua, &spare->buffer);
    lua_pushcclosure(lua, pack_into, 1);
    lua_pushvalue(lua, 1);
    wd_arena in_use = frame->arena;
    frame->arena = spare->arena;
    bool ok = lua_pcall(lua, 1, 1, 0) == 0;
    spare->arena = frame->arena;
    frame->arena = in_use;
    if (!ok) {
        lua_pushnil(lua);
        lua_insert(lua, -2);
    }
    return ok ? 1 : 2;
}

/* unpack_entry(text, offset) gives the value there, and the offset of the next. */
static int native_unpack(lua_State *lua) {
    wd_bytes text = wd_lua_check_bytes(lua, 1);
    size_t offset = WD_MIN((size_t)luaL_checkinteger(lua, 2), text.size), size_bytes = 0;
    wd_bytes rest = {(const char *)text.data + offset, text.size - offset};
    /* A record may have come from an import. */
    wd_frame_limits limits = {rest.size, WD_DEEPEST_MESSAGE, rest.size};
    if (wd_frame_scan(&(wd_scanner){0}, rest, &limits, &size_bytes, NULL) != WD_SCAN_WHOLE) {
        wd_lua_raise(lua, &(wd_error){WD_SCRIPT_ERROR, "its record is damaged"});
    }
    wd_lua_push_packed(lua, (wd_bytes){rest.data, size_bytes});
    lua_pushnumber(lua, (double)(offset + size_bytes));
    return 2;
}

/* site_of(thread) gives a string that is the same whenever it waits at the same call, and was led
 * there by the same calls; nil if that cannot be known. */
static int native_site_of(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    lua_State *thread = lua_tothread(lua, 1);
    if (!vm->budget.running_thread) {
        return 0;
    }
    wd_buffer *site = &wd_vm_frame(vm)->buffer;
    site->size = 0;
    lua_Debug frame;
    /* Level 0 is the yield itself, whose frame differs if compiled code called it. */
    for (int level = 1; lua_getstack(thread, level, &frame); level++) {
        uint64_t address = wd_stack_return_address(thread, &frame);
        wd_buffer_append(site, &address, sizeof address);
    }
    wd_lua_push_bytes(lua, wd_buffer_bytes(site));
    return 1;
}

void wd_journal_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"pack_entry", native_pack},
        {"unpack_entry", native_unpack},
        {"site_of", native_site_of},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    lua_pushnumber(lua, (double)script->vm->def.limits->machine_record_bytes);
    wd_vm_set_native(lua, "record_bytes");
}
