/* Hot things cool down: a component, a parallel system, a command and a visitor in C. */
#include <worldd/module.h>

typedef struct heat {
    float degrees;
    float loss; /* the share of its degrees that it loses in a second */
} heat;

/* Any thread may run it, on one batch of rows while others have the rest. */
static bool cool(wd_chunk *chunk, wd_error *error) {
    (void)error;
    heat *column = wd_chunk_write(chunk, "Heat");
    WD_EACH_ROW (row, chunk->batch) {
        column[row].degrees -= column[row].degrees * column[row].loss * (float)chunk->dt_seconds;
    }
    return true;
}

typedef struct stoke_args {
    wd_entity target;
    float degrees;
} stoke_args;

static bool stoke(wd_module_call *call, const void *given, wd_error *error) {
    const stoke_args *args = given;
    heat *value = wd_entity_ref(call->world, args->target, wd_component_find(call->world, "Heat"));
    if (!value) {
        return wd_fail(error, WD_REJECTED, "that cannot be heated");
    }
    value->degrees += args->degrees;
    return wd_module_result(call, "f32", &value->degrees, error);
}

static bool quench_one(wd_module_call *call, const wd_module_visit *visit, wd_entity entity,
                       void *value, wd_error *error) {
    (void)call, (void)entity, (void)error;
    ((heat *)value)->degrees = *(const float *)visit->args;
    return true;
}

static bool quench(wd_module_call *call, wd_module_visit *visit, wd_error *error) {
    (void)call, (void)error;
    visit->handler = quench_one;
    return true;
}

WD_MODULE(module, error) {
    const wd_field_def fields[] = {WD_FIELD(heat, degrees, "f32"), WD_FIELD(heat, loss, "f32")};
    const wd_type_def type = {
        .name = "Heat", .fields = fields, .field_count = 2, .size_bytes = sizeof(heat)};
    const wd_component_def component = {
        .name = "Heat", .type = "Heat", .default_value = &(heat){.loss = 0.5F}};
    const wd_module_system_def system = {.name = "cool",
                                         .after = WD_NAMES("burn"),
                                         .all = WD_NAMES("Heat"),
                                         .parallel = cool,
                                         .writes = WD_NAMES("Heat")};

    const wd_field_def arguments[] = {WD_FIELD(stoke_args, target, "entity"),
                                      WD_FIELD(stoke_args, degrees, "f32")};
    const wd_type_def args = {
        .fields = arguments, .field_count = 2, .size_bytes = sizeof(stoke_args)};
    const wd_module_command_def command = {.name = "stoke", .args = &args, .run = stoke};

    /* The interface has no methods: it only keeps the visitor to types that it can read. */
    const wd_module_visitor_def visitor = {
        .name = "quench", .interface = "Hot", .args_type = "f32", .on_unmanaged = quench};

    return wd_module_type(module, &type, error) &&
           wd_module_component(module, &component, sizeof(heat), error) &&
           wd_module_system(module, &system, error) && wd_module_command(module, &command, error) &&
           wd_module_visitor(module, &visitor, error) &&
           wd_module_bind(module, "Heat", "Hot", NULL, error);
}
