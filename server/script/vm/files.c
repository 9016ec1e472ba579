#include "vm/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "vm/call.h"
#include "vm/fuel.h"

static bool lies_in(const char *directory, const char *path) {
    size_t length = strlen(directory);
    return strncmp(directory, path, length) == 0 && (path[length] == '/' || length == 1);
}

/* By its text alone, so that the answer says nothing of what exists out there. */
static bool climbs_out(const char *path) {
    int depth = 0;
    for (const char *part = path; *part && depth >= 0; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool only_dots = strspn(part, ".") == length;
        depth += only_dots && length == 2 ? -1 : !(only_dots && length == 1);
        part += length;
    }
    return depth < 0 || path[0] == '/';
}

char *wd_vm_resolve(const wd_vm *vm, const char *path, wd_error *error) {
    wd_buffer joined = {0};
    wd_buffer_printf(&joined, "%s/%s", vm->def.directory, path);
    char *real = realpath((const char *)joined.data, NULL);
    int cause = errno;
    wd_buffer_free(&joined);
    struct stat status;
    if (climbs_out(path) || (real && !lies_in(vm->def.directory, real))) {
        wd_fail(error, WD_FORBIDDEN, "'%s' is outside the game's folder", path);
    } else if (!real) {
        wd_fail(error, WD_NOT_FOUND, "cannot open '%s' in %s: %s", path, vm->def.directory,
                strerror(cause));
    } else if (stat(real, &status) != 0 || !S_ISREG(status.st_mode)) {
        wd_fail(error, WD_NOT_FOUND, "'%s' in %s is not a file", path, vm->def.directory);
    } else {
        return real;
    }
    free(real);
    return NULL;
}

static bool read_file(const wd_vm *vm, const char *path, wd_buffer *out, wd_error *error) {
    enum { PIECE_BYTES = 64 * 1024 };
    char *real = wd_vm_resolve(vm, path, error);
    if (!real) {
        return false;
    }
    FILE *file = fopen(real, "rbe");
    while (file && !feof(file) && !ferror(file) && out->size <= vm->def.limits->lua_heap_bytes) {
        out->size += fread(wd_buffer_reserve(out, PIECE_BYTES), 1, PIECE_BYTES, file);
    }
    bool ok = (file && !ferror(file)) ||
              wd_fail(error, WD_STORAGE_ERROR, "cannot read '%s': %s", path, strerror(errno));
    if (file) {
        fclose(file);
    }
    free(real);
    return ok && WD_WITHIN(vm->def.limits, lua_heap_bytes, out->size, WD_TOO_LARGE, path, error);
}

static void push_file(lua_State *lua, const char *path) {
    wd_vm *vm = wd_vm_of(lua);
    wd_buffer *text = &wd_vm_frame(vm)->buffer;
    text->size = 0;
    wd_error error;
    if (!read_file(vm, path, text, &error)) {
        error.code = WD_SCRIPT_ERROR;
        wd_lua_raise(lua, &error);
    }
    wd_lua_push_bytes(lua, wd_buffer_bytes(text));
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

/* Pushes the function, or else the message. */
static bool compile(lua_State *lua, wd_bytes source, const char *name) {
    if (begins_with(source, "\xff\xfe") || begins_with(source, "\xfe\xff")) {
        lua_pushfstring(lua, "%s:1: the file is UTF-16; save it as UTF-8", name + 1);
        return false;
    }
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
    wd_buffer *fuelled = &wd_vm_frame(wd_vm_of(lua))->buffer;
    fuelled->size = 0;
    wd_fuel_inject(skip_preamble(source), fuelled);
    if (luaL_loadbufferx(lua, (const char *)fuelled->data, fuelled->size, name, "t") != 0) {
        return false;
    }
    wd_vm_get_native(lua, "tank");
    wd_vm_get_native(lua, "refuel");
    wd_vm_get_native(lua, "pass");
    lua_call(lua, 3, 1);
    return true;
}

void wd_lua_load_file(lua_State *lua, const char *path) {
    const char *name = lua_pushfstring(lua, "@%s", path);
    push_file(lua, path);
    if (!compile(lua, wd_lua_check_bytes(lua, -1), name)) {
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
    free(wd_vm_resolve(wd_vm_of(lua), check_path(lua), &error));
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
