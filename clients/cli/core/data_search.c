#include "core/data_search.h"

#include <string.h>

const wd_data *wd_value_under(const wd_data *map, const wd_data *key, size_t likely_position) {
    size_t count = wd_data_count(map);
    for (size_t i = 0; i < count; i++) {
        size_t position = (likely_position + i) % count;
        if (wd_data_equal(wd_data_key(map, position), key)) {
            return wd_data_at(map, position);
        }
    }
    return NULL;
}

static const wd_data *item_with(const wd_data *list, const char *path, const char *text) {
    for (size_t i = 0; i < wd_data_count(list); i++) {
        if (strcmp(wd_data_text(wd_data_get(wd_data_at(list, i), path)), text) == 0) {
            return wd_data_at(list, i);
        }
    }
    return NULL;
}

const wd_data *wd_item_named(const wd_data *list, const char *name) {
    return item_with(list, "name", name);
}

bool wd_list_has(const wd_data *list, const char *text) {
    return item_with(list, "", text) != NULL;
}
