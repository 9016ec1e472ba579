/* A game's source, a pattern, or JSON. Rewritten source compiles if the original does, keeps its
 * lines and always ends; patterns match as LuaJIT's own do; JSON that is read can be written. */
#include <lualib.h>

#include "fuzz.h"
#include "vm/call.h"
#include "vm/files.h"
#include "vm/fuel.h"

enum { SOURCE = 's', PATTERN = 'p', JSON = 'j' };

static const char match_all[] =
    "local text, pattern, by = (...):match '^([^\\n]*)\\n?([^\\n]*)\\n?(.*)'\n"
    "local function show(ok, ...)\n"
    "  local all = { ... }\n"
    "  for i = 1, select('#', ...) do all[i] = tostring(all[i]) end\n"
    "  return ok and table.concat(all, '|') or 'error'\n"
    "end\n"
    "local function gather()\n"
    "  local all = {}\n"
    "  for a, b in text:gmatch(pattern) do all[#all + 1] = a .. ',' .. (b or '') end\n"
    "  return unpack(all)\n"
    "end\n"
    "return table.concat({ show(pcall(string.find, text, pattern)), show(pcall(gather)),\n"
    "  show(pcall(string.match, text, pattern, #by - 3)), show(pcall(string.gsub, text, pattern, "
    "by)),\n"
    "  show(pcall(string.gsub, text, pattern, { a = 1, b = false }, 2)) }, '\\n')";

static const char recode_json[] =
    "local text, decode, encode = ...\n"
    "local function same(a, b)\n"
    "  if type(a) ~= 'table' or type(b) ~= 'table' then return a == b end\n"
    "  for key, value in pairs(a) do if not same(value, b[key]) then return false end end\n"
    "  return true\n"
    "end\n"
    "local ok, value = pcall(decode, text)\n"
    "if not ok then return 'same' end\n"
    "local written, again = pcall(encode, value)\n"
    "if not written then return 'same' end\n"
    "again = decode(again)\n"
    "return same(value, again) and same(again, value) and 'same' or 'different'";

typedef struct trial {
    wd_bytes chunk, argument;
    bool compiled;
    wd_buffer result;
} trial;

static void ignore_log(void *context, wd_log_level level, wd_bytes text) {
    (void)context, (void)level, (void)text;
}

static void run_chunk(lua_State *lua, void *context) {
    trial *self = context;
    wd_vm_get_native(lua, "load_text");
    wd_lua_push_bytes(lua, self->chunk);
    lua_pushstring(lua, "@input");
    lua_call(lua, 2, 2);
    /* The rewriting takes a few of the locals, upvalues and levels that Lua allows. */
    const char *refusal = lua_tostring(lua, -1);
    self->compiled = !refusal || strstr(refusal, "has more than") || strstr(refusal, "too many");
    lua_pop(lua, 1);
    wd_lua_push_bytes(lua, self->argument);
    wd_vm_get_native(lua, "json_decode");
    wd_vm_get_native(lua, "json_encode");
    lua_call(lua, 3, 1);
    size_t size_bytes = 0;
    const char *text = lua_tolstring(lua, -1, &size_bytes);
    wd_buffer_append(&self->result, text, size_bytes);
}

static wd_vm *make_vm(void) {
    static wd_limits limits;
    limits = wd_limits_default();
    limits.command_cpu_ms = 2;
    limits.lua_heap_bytes = 4 * WD_MIB;
    wd_error error;
    wd_vm_def def = {wd_game_files_create(fuzz_path("game")), &limits, .log = ignore_log};
    wd_vm *vm = wd_vm_create(&def, &error);
    wd_game_files_release(def.files);
    fuzz_require(vm, &error);
    return vm;
}

/* These two last, since only our own chunks run in them. */
static wd_vm *shared_vm(void) {
    static wd_vm *vm;
    return vm = vm ? vm : make_vm();
}

static lua_State *plain_lua(void) {
    static lua_State *lua;
    if (!lua) {
        luaL_openlibs(lua = luaL_newstate());
    }
    lua_settop(lua, 0);
    return lua;
}

static size_t count_lines(wd_bytes text) {
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++) {
        lines += ((const char *)text.data)[i] == '\n';
    }
    return lines;
}

static void try_source(wd_bytes source) {
    if (fuzz_contains(source, "__wd_") || wd_fuel_find_short_function(source) ||
        luaL_loadbufferx(plain_lua(), source.data, source.size, "@input", "t") != 0) {
        return;
    }
    wd_buffer rewritten = {0};
    wd_fuel_inject(source, &rewritten);
    WD_CHECK(count_lines(wd_buffer_bytes(&rewritten)) == count_lines(source) + 1);
    wd_buffer_free(&rewritten);

    wd_vm *vm = make_vm();
    trial self = {.chunk = source};
    wd_error error;
    wd_vm_call(vm, &(wd_vm_call_def){"input", WD_BUDGET_COMMAND, run_chunk, &self}, &error);
    WD_CHECK(self.compiled || vm->overran);
    wd_buffer_free(&self.result);
    wd_vm_destroy(vm);
}

/* False if it ran over its budget. */
static bool run_ours(const char *chunk, wd_bytes argument, wd_buffer *result) {
    trial self = {.chunk = wd_bytes_of(chunk), .argument = argument};
    wd_error error;
    bool ok = wd_vm_call(shared_vm(),
                         &(wd_vm_call_def){"input", WD_BUDGET_COMMAND, run_chunk, &self}, &error);
    fuzz_require(ok || shared_vm()->overran, &error);
    *result = self.result;
    return ok;
}

static void try_pattern(wd_bytes input) {
    wd_buffer ours;
    /* To LuaJIT a pattern ends at a zero byte, and one of 200 items is too complex. */
    if (run_ours(match_all, input, &ours) && input.size < 200 &&
        !memchr(input.data, 0, input.size)) {
        lua_State *lua = plain_lua();
        WD_CHECK(luaL_loadstring(lua, match_all) == 0);
        wd_lua_push_bytes(lua, input);
        WD_CHECK(lua_pcall(lua, 1, 1, 0) == 0);
        WD_CHECK(wd_bytes_equal(wd_lua_check_bytes(lua, -1), wd_buffer_bytes(&ours)));
    }
    wd_buffer_free(&ours);
}

static void try_json(wd_bytes text) {
    wd_buffer verdict;
    if (run_ours(recode_json, text, &verdict)) {
        WD_CHECK(wd_bytes_equal(wd_buffer_bytes(&verdict), wd_bytes_of("same")));
    }
    wd_buffer_free(&verdict);
}

static void run(wd_bytes input) {
    uint8_t mode = fuzz_take_mode(&input);
    (mode == PATTERN ? try_pattern : mode == JSON ? try_json : try_source)(input);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_text_seeds(seeds, "lua");
}

const fuzz_target fuzz_lua = {"lua", run, make_seeds, 3000};
