/* Results, as tables for people. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "worldd/client.h"

/* Any result, laid out by its shape. */
void wd_show(const wd_data *result);

/* A list that the daemon keeps, such as its systems, with sizes and times as people read them. */
void wd_show_figures(const wd_data *rows);

void wd_show_schema(const wd_data *schema);
void wd_show_page(const wd_data *page, const wd_data *args, const wd_data *schema);

#endif
