#include "protocol/methods.h"

#include "base/error_fields.h"
#include "base/text.h"

const wd_method *wd_method_find(wd_bytes name, wd_error *error) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        if (method->name_bytes == name.size && method->name[0] == *(const char *)name.data &&
            memcmp(method->name, name.data, name.size) == 0) {
            return method;
        }
    }
    if (error) {
        wd_hint hint = {.wrong = name};
        for (size_t i = 0; i < WD_METHOD_COUNT; i++) {
            wd_hint_offer(&hint, wd_methods[i].name);
        }
        wd_fail_named(error, WD_UNKNOWN_METHOD, "method", name, "there is no method '%.*s'%s",
                      WD_SHOW(name), wd_hint_words(&hint));
    }
    return NULL;
}

bool wd_method_check_args(const wd_method *method, const msgpack_object *args, wd_error *error) {
    size_t count = args->via.array.size;
    if (count < method->fewest_args || count > method->most_args) {
        return wd_fail(error, WD_BAD_REQUEST, "%s takes (%s), but was given %zu argument%s",
                       method->name, method->args, count, count == 1 ? "" : "s");
    }
    return !method->options || count < method->most_args ||
           wd_object_check_keys(&args->via.array.ptr[count - 1], method->options, "the options",
                                error);
}

static const char *const role_names[] = {"admin", "viewer", "service", "player"};

const char *wd_role_name(wd_role role) {
    return role_names[role];
}

bool wd_role_find(wd_bytes name, wd_role *role) {
    for (size_t i = 0; i < WD_COUNT(role_names); i++) {
        if (wd_bytes_equal(name, wd_bytes_of(role_names[i]))) {
            *role = (wd_role)i;
            return true;
        }
    }
    return false;
}

bool wd_is_world_name(wd_bytes name) {
    const char *letters = name.data;
    for (size_t i = 0; i < name.size; i++) {
        char letter = letters[i];
        if (!(letter >= 'a' && letter <= 'z') && !(letter >= '0' && letter <= '9') &&
            !(i > 0 && (letter == '_' || letter == '-'))) {
            return false;
        }
    }
    return name.size > 0 && name.size <= WD_WORLD_NAME_BYTES;
}
