#include "vm/bytecode.h"

#include <lauxlib.h>
#include <pthread.h>

#include "vm/embedded.h"

/* For each of wd_embedded_lua. It is written once, and lasts as long as the process. */
static wd_buffer *compiled;

static int append_piece(lua_State *lua, const void *piece, size_t size_bytes, void *out) {
    (void)lua;
    wd_buffer_append(out, piece, size_bytes);
    return 0;
}

static void compile_all(void) {
    size_t count = 0;
    while (wd_embedded_lua[count].name) {
        count++;
    }
    compiled = wd_alloc_zeroed(count, sizeof *compiled);
    lua_State *lua = luaL_newstate();
    WD_CHECK(lua);
    for (size_t i = 0; i < count; i++) {
        const wd_embedded *file = &wd_embedded_lua[i];
        const char *chunk_name = lua_pushfstring(lua, "=[worldd] %s.lua", file->name);
        if (luaL_loadbuffer(lua, file->text.data, file->text.size, chunk_name) != 0) {
            wd_abort(__FILE__, __LINE__, lua_tostring(lua, -1));
        }
        WD_CHECK(lua_dump(lua, append_piece, &compiled[i]) == 0);
        lua_settop(lua, 0);
    }
    lua_close(lua);
}

wd_bytes wd_bytecode_of(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_all);
    size_t index = 0;
    while (wd_embedded_lua[index].name && strcmp(wd_embedded_lua[index].name, name) != 0) {
        index++;
    }
    WD_CHECK(wd_embedded_lua[index].name);
    return wd_buffer_bytes(&compiled[index]);
}
