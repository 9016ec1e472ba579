#include "vm/files.h"

#include "base/text_file.h"
#include "vm/call.h"
#include "vm/concat.h"
#include "vm/fuel.h"
#include "vm/globals.h"
#include "vm/sites.h"

bool wd_vm_read_file(const wd_vm *vm, const char *path, wd_bytes *content, wd_error *error) {
    return wd_game_files_read(vm->def.files, path, vm->def.limits, content, error);
}

static void push_file(lua_State *lua, const char *path) {
    wd_bytes text;
    wd_error error;
    if (!wd_vm_read_file(wd_vm_of(lua), path, &text, &error)) {
        error.code = WD_SCRIPT_ERROR;
        wd_lua_raise(lua, &error);
    }
    wd_lua_push_bytes(lua, text);
}

static bool begins_with(wd_bytes text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Lua allows a byte order mark and a "#!" line only at the very start, where the fuel goes. */
static wd_bytes skip_preamble(wd_bytes source) {
    const char *text = source.data;
    size_t at = begins_with(source, "\xef\xbb\xbf") ? 3 : 0;
    if (at < source.size && text[at] == '#') {
        while (at < source.size && text[at] != '\n' && text[at] != '\r') {
            at++;
        }
    }
    return (wd_bytes){text + at, source.size - at};
}

/* What lua/chunks.lua needs to know of a chunk. */
typedef struct chunk_notes {
    wd_bytes globals, shapes;
} chunk_notes;

/* The results lie in the frame's buffer, which outlives a Lua error. */
static wd_bytes rewrite(wd_frame *frame, wd_bytes source, chunk_notes *notes) {
    wd_buffer fuelled = {0}, guarded = {0}, prepared = {0}, globals = {0}, shapes = {0};
    wd_buffer *out = &frame->buffer;
    wd_fuel_inject(source, &fuelled);
    wd_globals_guard(wd_buffer_bytes(&fuelled), &guarded, &globals);
    wd_sites_rewrite(wd_buffer_bytes(&guarded), &prepared, &shapes);
    out->size = 0;
    wd_concat_rewrite(wd_buffer_bytes(&prepared), out);
    size_t source_bytes = out->size;
    wd_buffer_append(out, globals.data, globals.size);
    wd_buffer_append(out, shapes.data, shapes.size);
    notes->globals = (wd_bytes){out->data + source_bytes, globals.size};
    notes->shapes = (wd_bytes){out->data + source_bytes + globals.size, shapes.size};
    wd_buffer_free(&fuelled);
    wd_buffer_free(&guarded);
    wd_buffer_free(&prepared);
    wd_buffer_free(&globals);
    wd_buffer_free(&shapes);
    return (wd_bytes){out->data, source_bytes};
}

/* Pushes the function, or else the message. */
static bool compile(lua_State *lua, wd_bytes source, const char *name) {
    if (begins_with(source, "\x1b")) {
        lua_pushfstring(lua, "%s:1: bytecode cannot be loaded", name + 1);
        return false;
    }
    int arrow_line = wd_fuel_find_short_function(skip_preamble(source));
    if (arrow_line) {
        lua_pushfstring(lua,
                        "%s:%d: short functions (->) are not supported; write function(x) ... end",
                        name + 1, arrow_line);
        return false;
    }
    /* As written first, so that a syntax error is reported in the author's own terms. */
    if (luaL_loadbufferx(lua, source.data, source.size, name, "t") != 0) {
        return false;
    }
    lua_pop(lua, 1);
    wd_vm_get_native(lua, "link");
    chunk_notes notes;
    wd_bytes rewritten = rewrite(wd_vm_frame(wd_vm_of(lua)), skip_preamble(source), &notes);
    if (luaL_loadbufferx(lua, rewritten.data, rewritten.size, name, "t") != 0) {
        lua_remove(lua, -2);
        return false;
    }
    lua_pushstring(lua, name);
    wd_lua_push_bytes(lua, notes.globals);
    wd_lua_push_bytes(lua, notes.shapes);
    lua_call(lua, 4, 1);
    return true;
}

void wd_lua_load_file(lua_State *lua, const char *path) {
    const char *name = lua_pushfstring(lua, "@%s", path);
    push_file(lua, path);
    wd_bytes source = wd_lua_check_bytes(lua, -1);
    wd_text_place place = {.file = path};
    if (!wd_text_decode(&place, &source, NULL)) {
        lua_pushfstring(lua, "%s:%d: " WD_EXPECTED_UTF8, path, (int)place.lines + 1);
        lua_error(lua);
    }
    if (!compile(lua, source, name)) {
        lua_error(lua);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
}

static const char *check_path(lua_State *lua) {
    wd_bytes path = wd_lua_check_bytes(lua, 1);
    if (strlen(path.data) != path.size) {
        luaL_error(lua, "a path cannot hold a zero byte");
    }
    return path.data;
}

/* has_file(path) is also true of a path that leads outside, so that loading it says why not. */
static int native_has_file(lua_State *lua) {
    wd_error error = {0};
    wd_vm_read_file(wd_vm_of(lua), check_path(lua), &(wd_bytes){0}, &error);
    lua_pushboolean(lua, error.code != WD_NOT_FOUND);
    return 1;
}

/* Also in `load`, `on_create` and migrations, which come after the declarations. */
static int native_is_loading(lua_State *lua) {
    lua_pushboolean(lua, wd_vm_of(lua)->budget.kind == WD_BUDGET_LOAD);
    return 1;
}

static int native_read_file(lua_State *lua) {
    push_file(lua, check_path(lua));
    return 1;
}

static int native_load_file(lua_State *lua) {
    wd_lua_load_file(lua, check_path(lua));
    return 1;
}

/* load_text(text, name) gives the function, or nil and a message. */
static int native_load_text(lua_State *lua) {
    if (compile(lua, wd_lua_check_bytes(lua, 1), luaL_checkstring(lua, 2))) {
        return 1;
    }
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

void wd_files_open(lua_State *lua) {
    static const luaL_Reg natives[] = {
        {"has_file", native_has_file},   {"is_loading", native_is_loading},
        {"read_file", native_read_file}, {"load_file", native_load_file},
        {"load_text", native_load_text}, {0},
    };
    wd_vm_add_natives(lua, natives, NULL);
}
