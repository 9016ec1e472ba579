#include <dlfcn.h>

#include "native/module_state.h"

static bool declare(wd_module *module, wd_error *error) {
    const uint32_t *abi = dlsym(module->library.handle, "worldd_module_abi");
    bool (*entry)(wd_module *, wd_error *);
    *(void **)&entry = dlsym(module->library.handle, "worldd_module_declare");
    if (abi && *abi != WD_MODULE_ABI) {
        return wd_fail(error, WD_BAD_VALUE,
                       "it was built for ABI version %" PRIu32
                       ", and this daemon has version %d; rebuild it with this daemon's headers",
                       *abi, WD_MODULE_ABI);
    }
    if (!abi || !entry) {
        return wd_fail(error, WD_BAD_VALUE,
                       "it lacks the symbol %s; give it an entry point with WD_MODULE",
                       abi ? "worldd_module_declare" : "worldd_module_abi");
    }
    wd_fail(error, WD_SCRIPT_ERROR, "its entry point failed without saying why");
    return entry(module, error);
}

bool wd_modules_load(wd_modules *modules, wd_bytes content, const char *file, wd_runtime *runtime,
                     wd_game *game, wd_error *error) {
    wd_library library;
    bool ok = wd_library_open(&library, content, error);
    if (ok) {
        wd_module *module = WD_NEW(wd_module);
        *module = (wd_module){modules, runtime, game, .library = library};
        module->file = wd_arena_strdup(&module->arena, file);
        wd_vector_push(&modules->loaded, module);
        ok = declare(module, error);
        module->game = NULL;
    }
    return ok ||
           wd_fail_from(error, WD_SCRIPT_ERROR, error, "cannot load %s: %s", file, error->message);
}

void wd_modules_free(wd_modules *modules) {
    for (size_t i = modules->loaded.count; i--;) {
        wd_module *module = modules->loaded.items[i];

        /* An object's `drop`, or a pointer within it, may lead into this copy. */
        if (wd_world_schema(wd_runtime_world(module->runtime))->heap.objects == 0) {
            wd_library_close(&module->library);
        }
        wd_arena_free(&module->arena);
        free(module);
    }
    wd_vector_free(&modules->loaded);
    wd_vector_free(&modules->bound);
}

bool wd_module_check_declaring(const wd_module *module, wd_error *error) {
    return module->game ||
           wd_fail(error, WD_BAD_REQUEST, "a module can declare things only in its entry point");
}

bool wd_module_type(wd_module *module, const wd_type_def *def, wd_error *error) {
    return wd_module_check_declaring(module, error) &&
           wd_game_native_type(module->game, module->file, def, error);
}

bool wd_module_component(wd_module *module, const wd_component_def *def, size_t default_bytes,
                         wd_error *error) {
    return wd_module_check_declaring(module, error) &&
           wd_game_native_component(module->game, module->file, def, default_bytes, error);
}
