/* Results, as tables for people. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "worldd/client.h"

/* Any result, laid out by its shape. */
void wd_show(const wd_data *result);

/* A list that the daemon keeps, with sizes and times as people read them. `leading` names the
 * columns that come first, since a terminal may have no room for the rest. */
void wd_show_figures(const wd_data *rows, const char *leading);

void wd_show_schema(const wd_data *schema);
void wd_show_page(const wd_data *page, const wd_data *args, const wd_data *schema);

#endif
