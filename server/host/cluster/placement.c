#include "cluster/placement.h"

wd_node *wd_nodes_with_id(const wd_nodes *nodes, uint64_t id) {
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i].id == id) {
            return &nodes->items[i];
        }
    }
    return NULL;
}

wd_node *wd_nodes_at(const wd_nodes *nodes, const char *address) {
    for (size_t i = 0; i < nodes->count; i++) {
        if (strcmp(nodes->items[i].address, address) == 0) {
            return &nodes->items[i];
        }
    }
    return NULL;
}

bool wd_node_has_game(const wd_node *node, const char *game) {
    for (const char *slash = node->games; game && slash; slash = strchr(slash + 1, '/')) {
        if (strncmp(slash + 1, game, strlen(game)) == 0 && slash[1 + strlen(game)] == '/') {
            return true;
        }
    }
    return !game;
}

static bool is_better(const wd_node *node, const wd_node *other) {
    bool has_room = node->world_count < node->capacity;
    if (has_room != (other->world_count < other->capacity)) {
        return has_room;
    }
    return node->world_count < other->world_count;
}

static wd_node *choose(const wd_nodes *nodes, const char *game, uint64_t shunned,
                       bool is_draining) {
    wd_node *best = NULL;
    for (size_t i = 0; i < nodes->count; i++) {
        wd_node *node = &nodes->items[i];
        if (node->id != shunned && node->is_draining == is_draining && !node->is_late &&
            wd_node_has_game(node, game) && (!best || is_better(node, best))) {
            best = node;
        }
    }
    return best;
}

wd_node *wd_nodes_choose(const wd_nodes *nodes, const char *game, uint64_t shunned) {
    return choose(nodes, game, shunned, false);
}

wd_node *wd_nodes_choose_or_draining(const wd_nodes *nodes, const char *game) {
    wd_node *node = choose(nodes, game, 0, false);
    return node ? node : choose(nodes, game, 0, true);
}
