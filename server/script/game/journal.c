/* What lua/journal.lua and lua/folding.lua need. Entries are MessagePack values, one after another.
 */
#include "game/script.h"
#include "protocol/frame.h"
#include "vm/stack.h"
#include "vm/values.h"

/* pack(value) gives a string. */
static int native_pack(lua_State *lua) {
    wd_lua_push_bytes(lua, wd_lua_to_packed(lua, 1));
    return 1;
}

/* unpack(text, offset) gives the value there, and the offset of the next. */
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
        {"pack", native_pack},
        {"unpack", native_unpack},
        {"site_of", native_site_of},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    lua_pushnumber(lua, (double)script->vm->def.limits->machine_record_bytes);
    wd_vm_set_native(lua, "record_bytes");
}
