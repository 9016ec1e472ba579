#include "config_file.h"

#include <jansson.h>

#include "base/text_file.h"
#include "options.h"

static json_t *parse(const char *path, const wd_buffer *text, wd_error *error) {
    json_error_t fault;
    json_t *root = json_loadb((const char *)text->data, text->size, JSON_REJECT_DUPLICATES, &fault);
    if (!root) {
        wd_fail(error, WD_BAD_VALUE, "%s:%d: %s", path, fault.line, fault.text);
    }
    return root;
}

/* Adds the value as it would be typed after its flag. */
static bool spell(const json_t *value, wd_buffer *text, wd_error *error) {
    switch (json_typeof(value)) {
    case JSON_STRING: wd_buffer_printf(text, "%s", json_string_value(value)); break;
    case JSON_INTEGER: wd_buffer_printf(text, "%lld", (long long)json_integer_value(value)); break;
    case JSON_REAL: wd_buffer_printf(text, "%.15g", json_real_value(value)); break;
    case JSON_TRUE: wd_buffer_printf(text, "true"); break;
    case JSON_FALSE: wd_buffer_printf(text, "false"); break;
    default: return wd_fail(error, WD_BAD_VALUE, "a single value belongs here");
    }
    return true;
}

/* `limit_name` is NULL unless the value is one of an object of limits. */
static bool set_one(const wd_option *option, wd_config *config, const char *path,
                    const char *limit_name, const json_t *value, wd_error *error) {
    const char *string = json_string_value(value), *slash = strrchr(path, '/');
    if (!string && (option->kind == WD_OPTION_TEXT || option->kind == WD_OPTION_LIST)) {
        return wd_fail(error, WD_BAD_VALUE, "a string belongs here");
    }
    wd_buffer text = {0};
    if (limit_name) {
        wd_buffer_printf(&text, "%s=", limit_name);
    } else if ((option->flags & WD_OPTION_PATH) && slash && string && string[0] &&
               string[0] != '/') {
        wd_buffer_append(&text, path, (size_t)(slash + 1 - path));
    }
    bool set =
        spell(value, &text, error) && wd_option_set(option, config, (char *)text.data, error);
    wd_buffer_free(&text);
    return set;
}

static bool set_all(const wd_option *option, wd_config *config, const char *path, json_t *value,
                    wd_error *error) {
    bool set = true;
    if (option->kind == WD_OPTION_LIMIT && json_is_object(value)) {
        for (void *it = json_object_iter(value); it && set; it = json_object_iter_next(value, it)) {
            set = set_one(option, config, path, json_object_iter_key(it),
                          json_object_iter_value(it), error);
        }
    } else if ((option->kind == WD_OPTION_LIMIT || option->kind == WD_OPTION_LIST) &&
               json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value) && set; i++) {
            set = set_one(option, config, path, NULL, json_array_get(value, i), error);
        }
    } else if (!json_is_null(value)) {
        set = set_one(option, config, path, NULL, value, error);
    }
    return set;
}

static bool apply(wd_config *config, const char *path, json_t *root, wd_error *error) {
    if (!json_is_object(root)) {
        return wd_fail(error, WD_BAD_VALUE, "%s must hold a JSON object", path);
    }
    for (void *it = json_object_iter(root); it; it = json_object_iter_next(root, it)) {
        const char *key = json_object_iter_key(it);
        const wd_option *option = wd_option_find(wd_bytes_of(key), "setting", error);
        if (!option) {
            return wd_fail(error, WD_BAD_VALUE, "%s: %s", path, error->message);
        }
        if (option->flags & WD_OPTION_NOT_IN_FILE) {
            return wd_fail(error, WD_BAD_VALUE, "%s: %s can only be a flag", path, key);
        }
        if (!set_all(option, config, path, json_object_iter_value(it), error)) {
            return wd_fail(error, WD_BAD_VALUE, "%s: %s: %s", path, key, error->message);
        }
    }
    return true;
}

bool wd_config_file_apply(wd_config *config, const char *path, wd_error *error) {
    wd_buffer text = {0};
    json_t *root = wd_text_file_read(path, &text, error) ? parse(path, &text, error) : NULL;
    bool applied = root && apply(config, path, root, error);
    json_decref(root);
    wd_buffer_free(&text);
    return applied;
}
