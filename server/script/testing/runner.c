/* Each test file runs in a VM of its own, apart from the game's, and reaches a world as a client.
 */
#include "script/testing.h"

#include <fts.h>

#include "engine/runtime.h"
#include "testing/rig.h"
#include "vm/call.h"
#include "vm/files.h"

typedef struct runner {
    const char *directory;
    const wd_engine_def *def;
    FILE *out;
    wd_rig rig;
    const char *file;              /* the present one, from the game's folder */
    WD_VECTOR(const char *) names; /* of its tests; the strings belong to its VM */
    size_t present;
    size_t passed, failed;
} runner;

static void load_file(lua_State *lua, void *context) {
    runner *self = context;
    wd_rig_add_natives(lua, &self->rig);
    wd_vm_import(lua, "testing");
    wd_lua_load_file(lua, self->file);
    lua_call(lua, 0, 0);
    wd_vm_get_native(lua, "test_names");
    for (int i = 1; i <= (int)lua_objlen(lua, -1); i++) {
        lua_rawgeti(lua, -1, i);
        wd_vector_push(&self->names, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
}

static void call_test(lua_State *lua, void *context) {
    const runner *self = context;
    wd_vm_get_native(lua, "run_test");
    lua_pushinteger(lua, (lua_Integer)self->present + 1);
    lua_call(lua, 1, 0);
}

static void report(runner *self, const char *name, const wd_error *failure) {
    (void)fprintf(self->out, "%s %s: %s\n", failure ? "FAIL" : "ok  ", self->file, name);
    if (failure) {
        (void)fprintf(self->out, "     %s\n", failure->message);
    }
    (void)fflush(self->out);
    ++*(failure ? &self->failed : &self->passed);
}

/* False only if the game does not load, which no other test would get past either. */
static bool run_test(runner *self, wd_vm *vm, wd_error *error) {
    bool opened = wd_rig_open(&self->rig, self->def, error);
    if (opened) {
        wd_error failure;
        const char *last;
        bool ok = wd_vm_call(vm, &(wd_vm_call_def){self->file, WD_BUDGET_LOAD, call_test, self},
                             &failure);
        if (ok && wd_runtime_script_errors(wd_engine_runtime(self->rig.engine), &last)) {
            ok = wd_fail(&failure, WD_SCRIPT_ERROR, "%s", last);
        }
        report(self, self->names.items[self->present], ok ? NULL : &failure);
    }
    wd_rig_close(&self->rig);
    return opened;
}

static void write_log(void *context, wd_log_level level, wd_bytes text) {
    const wd_engine_host *host = context;
    host->log(host->context, level, "test", text);
}

static bool run_file(runner *self, wd_error *error) {
    wd_vm_def def = {wd_game_files_create(self->directory), &self->def->limits,
                     (void *)&self->def->host, write_log};
    wd_vm *vm = wd_vm_create(&def, error);
    wd_game_files_release(def.files);
    if (!vm) {
        return false;
    }
    wd_error failure;
    if (!wd_vm_call(vm, &(wd_vm_call_def){self->file, WD_BUDGET_LOAD, load_file, self}, &failure)) {
        report(self, "loading it", &failure);
    }
    bool ok = true;
    for (self->present = 0; ok && self->present < self->names.count; self->present++) {
        ok = run_test(self, vm, error);
    }
    wd_vector_free(&self->names);
    wd_vm_destroy(vm);
    return ok;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool run_folder(runner *self, char *folder, wd_error *error) {
    FTS *tree = fts_open((char *[]){folder, NULL}, FTS_LOGICAL, compare_names);
    bool ok = true;
    for (FTSENT *entry; ok && tree && (entry = fts_read(tree));) {
        const char *suffix = strrchr(entry->fts_name, '.');
        if (entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR) {
            ok = wd_fail(error, WD_STORAGE_ERROR, "cannot read %s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
        } else if (entry->fts_info == FTS_F && suffix && strcmp(suffix, ".lua") == 0) {
            self->file = entry->fts_path + strlen(self->directory) + 1;
            ok = run_file(self, error);
        }
    }
    if (tree) {
        fts_close(tree);
    }
    return ok;
}

bool wd_script_test(const char *directory, const wd_engine_def *def, FILE *out, wd_error *error) {
    runner self = {.directory = directory, .def = def, .out = out};
    wd_buffer folder = {0};
    wd_buffer_printf(&folder, "%s/tests", directory);
    bool ok = run_folder(&self, (char *)folder.data, error);
    if (ok && self.passed + self.failed == 0) {
        ok = wd_fail(error, WD_NOT_FOUND, "no Lua file in %s declares a test", folder.data);
    } else if (ok) {
        (void)fprintf(out, "%zu passed, %zu failed\n", self.passed, self.failed);
        (void)fflush(out);
        ok = !self.failed || wd_fail(error, WD_SCRIPT_ERROR, "%s fails its tests", directory);
    }
    wd_buffer_free(&folder);
    return ok;
}
