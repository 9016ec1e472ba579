#include "state/builtins.h"

#include "world/edit.h"

static const wd_type *make_machine_type(wd_arena *arena) {
    const wd_field fields[] = {
        {.name = "name",
         .type = wd_type_builtin(WD_STRING),
         .offset = offsetof(wd_machine_value, name)},
        {.name = "state",
         .type = wd_type_builtin(WD_STRING),
         .offset = offsetof(wd_machine_value, state)},
        {.name = "vars",
         .type = wd_type_builtin(WD_ANY),
         .offset = offsetof(wd_machine_value, vars)},
    };
    return wd_type_make_struct(arena, "@machine", wd_arena_copy(arena, fields, sizeof fields),
                               WD_COUNT(fields), sizeof(wd_machine_value));
}

static void register_builtin(wd_world *world, wd_component id, const char *name, const char *type,
                             wd_policy policy) {
    wd_registration_def def = {
        .component = {.name = name, .type = type}, .policy = policy, .id = id};
    WD_CHECK(wd_schema_register(wd_world_schema(world), &def, NULL) == id);
}

void wd_builtins_register(wd_world *world) {
    static const char *const whole_value[] = {"value"};
    wd_edit_begin(world, NULL);
    wd_schema_put_type(wd_world_schema(world), make_machine_type(&wd_world_schema(world)->arena));
    register_builtin(world, WD_OWNER, "@owner", "string",
                     (wd_policy){.read = WD_READ_OWNER, .index = whole_value, .index_count = 1});
    register_builtin(world, WD_GROUP, "@group", "string",
                     (wd_policy){.read = WD_READ_GROUP, .index = whole_value, .index_count = 1});
    register_builtin(world, WD_MACHINE, "@machine", "@machine",
                     (wd_policy){.read = WD_READ_SERVER});
    WD_CHECK(wd_edit_end(world, true, NULL));
}

wd_bytes wd_entity_text(const wd_world *world, wd_entity entity, wd_component component) {
    const void *value = wd_entity_get(world, entity, component);
    return wd_blob_bytes(value ? wd_value_blob(value) : NULL);
}
