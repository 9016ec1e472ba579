#include "ops/ops.h"

void wd_ops_init(wd_ops *ops, wd_state *state, const wd_ops_links *links) {
    *ops = (wd_ops){.state = state, .links = *links};
}

void wd_ops_free(wd_ops *ops) {
    wd_buffer_free(&ops->notices.buffer);
    wd_map_free(&ops->notices.events_by_payer);
}

void wd_catalog_free(wd_catalog *catalog) {
    wd_string_map_free(&catalog->prefabs);
    wd_string_map_free(&catalog->machines);
    wd_string_map_free(&catalog->handled_messages);
    wd_vector_free(&catalog->migrations);
}
