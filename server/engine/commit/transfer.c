#include "commit/transfer.h"

#include "methods/values.h"

wd_transfer *wd_transfer_create(const wd_state *original, bool is_import) {
    wd_transfer *transfer = WD_NEW(wd_transfer);
    transfer->is_import = is_import;
    wd_state_init(&transfer->side, original->name, NULL, &(wd_engine_host){0}, &original->limits);
    transfer->side.is_temporary = true;
    wd_ops_init(&transfer->ops, &transfer->side, &(wd_ops_links){.read_values = wd_values_unpack});
    transfer->ops.catalog = &transfer->no_game;
    return transfer;
}

void wd_transfer_free(wd_transfer *transfer) {
    for (size_t i = 0; i < transfer->links.count; i++) {
        wd_blob_release(transfer->links.items[i].name);
    }
    wd_vector_free(&transfer->links);
    wd_vector_free(&transfer->entities);
    wd_vector_free(&transfer->entries);
    wd_ops_free(&transfer->ops);
    wd_state_free(&transfer->side);
    free(transfer);
}
