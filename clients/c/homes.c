#include "homes.h"

enum { MOST_LEARNT = 16 };

static void add(wd_homes *homes, const wd_address *address) {
    for (size_t i = 0; i < homes->all.count; i++) {
        if (strcmp(homes->all.items[i].text, address->text) == 0) {
            return;
        }
    }
    wd_vector_push(&homes->all, *address);
}

bool wd_homes_parse(wd_homes *homes, const char *list, wd_error *error) {
    char *copy = wd_strdup(list), *rest = copy;
    bool parsed = true;
    for (char *item; parsed && (item = strsep(&rest, ","));) {
        wd_address address;
        parsed = wd_address_parse(item + (item > copy ? strspn(item, " ") : 0), &address, error);
        if (parsed) {
            add(homes, &address);
        }
    }
    free(copy);
    homes->given_count = homes->all.count;
    return parsed;
}

void wd_homes_free(wd_homes *homes) {
    wd_vector_free(&homes->all);
}

void wd_homes_learn(wd_homes *homes, const wd_data *nodes) {
    homes->all.count = homes->given_count;
    for (size_t i = 0; i < WD_MIN(wd_data_count(nodes), MOST_LEARNT); i++) {
        wd_address address;
        if (wd_address_parse(wd_data_text(wd_data_at(nodes, i)), &address, NULL)) {
            add(homes, &address);
        }
    }
    homes->at %= homes->all.count;
    homes->tried_count = 0;
}

bool wd_homes_turn(wd_homes *homes, const wd_address *failed) {
    size_t count = homes->all.count;
    size_t steps = strcmp(homes->all.items[(homes->at + 1) % count].text, failed->text) ? 1 : 2;
    homes->at = (homes->at + steps) % count;
    homes->tried_count += steps;
    return homes->tried_count < count;
}
