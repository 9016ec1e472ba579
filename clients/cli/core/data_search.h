/* Finding things in lists and maps. */
#ifndef CLI_DATA_SEARCH_H
#define CLI_DATA_SEARCH_H

#include "worldd/client.h"

/* For a key of any kind; NULL if it is not there. The search starts at `likely_position`. */
const wd_data *wd_value_under(const wd_data *map, const wd_data *key, size_t likely_position);

/* The first map in the list whose `name` is that, or NULL. */
const wd_data *wd_item_named(const wd_data *list, const char *name);

bool wd_list_has(const wd_data *list, const char *text);

#endif
