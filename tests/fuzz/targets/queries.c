/* A query and its options, from an admin and from a player. `count`, one page, small pages and a
 * subscription agree on what matches, a player learns no secret, and nothing changes. */
#include "scene.h"

typedef struct inquiry {
    scene *place;
    wd_session *session;
    wd_bytes query;
    bool may_hear_secret;
} inquiry;

/* `options` is freed, and is left out if it is empty. */
static const msgpack_object *ask(const inquiry *self, const char *method, wd_buffer options) {
    wd_buffer args = {0};
    wd_pack_array(&args, options.size ? 2 : 1);
    wd_pack_packed(&args, self->query);
    wd_buffer_append(&args, options.data, options.size);
    wd_buffer_free(&options);
    const msgpack_object *result = scene_ask(self->place, self->session, method, &args);
    WD_CHECK(self->may_hear_secret ||
             !fuzz_contains(wd_buffer_bytes(&self->place->heard), SCENE_SECRET));
    return result;
}

/* The entities of a list of rows, as bits. None may come twice. */
static uint64_t add_rows(uint64_t entities, const msgpack_object *rows) {
    for (size_t i = 0; rows && i < rows->via.array.size; i++) {
        uint64_t entity = rows->via.array.ptr[i].via.array.ptr[0].via.u64;
        uint64_t bit = UINT64_C(1) << WD_MIN(entity, 63);
        WD_CHECK(!(entities & bit));
        entities |= bit;
    }
    return entities;
}

/* False if the first page is refused. */
static bool page_through(const inquiry *self, const msgpack_object *order, uint64_t *entities) {
    const msgpack_object *next = NULL, nil = {0};
    *entities = 0;
    do {
        wd_buffer options = {0};
        wd_pack_map(&options, 3);
        wd_pack_text(&options, "limit");
        wd_pack_uint(&options, 3);
        wd_pack_text(&options, "order");
        wd_pack_object(&options, order ? order : &nil);
        wd_pack_text(&options, "after");
        wd_pack_object(&options, next ? next : &nil);
        const msgpack_object *page = ask(self, "query", options);
        if (!page) {
            WD_CHECK(!next);
            return false;
        }
        *entities = add_rows(*entities, wd_object_get(page, "rows"));
        next = wd_object_get(page, "next");
    } while (next);
    return true;
}

static uint64_t first_set(const inquiry *self) {
    scene *place = self->place;
    WD_CHECK(ask(self, "subscribe", (wd_buffer){0}));
    wd_buffer heard = {0};
    wd_buffer_append(&heard, place->heard.data, place->heard.size);
    ask(self, "count", (wd_buffer){0});
    wd_buffer_append(&heard, place->heard.data, place->heard.size);
    uint64_t entities = 0;
    for (wd_bytes rest = wd_buffer_bytes(&heard), packed; packed_take(&rest, &packed);) {
        wd_message message;
        WD_CHECK(wd_message_read(packed_read(packed, place->zone), &message, NULL));
        if (message.kind == WD_NOTIFICATION) {
            entities = add_rows(entities, wd_object_get(message.args->via.array.ptr, "enter"));
        }
    }
    wd_buffer_free(&heard);
    return entities;
}

static void inquire(const inquiry *self, wd_bytes options) {
    const msgpack_object *count = ask(self, "count", (wd_buffer){0});
    if (count) {
        const msgpack_object *page = ask(self, "query", (wd_buffer){0});
        WD_CHECK(page);
        uint64_t all = add_rows(0, wd_object_get(page, "rows")), paged;
        WD_CHECK((uint64_t)__builtin_popcountll(all) == count->via.u64);
        WD_CHECK(page_through(self, NULL, &paged) && paged == all);
        const msgpack_object *order =
            wd_object_get(packed_read(options, self->place->zone), "order");
        WD_CHECK(!order || !page_through(self, order, &paged) || paged == all);
        WD_CHECK(first_set(self) == all);
    }
    for (int subscribes = 0; subscribes < 2; subscribes++) {
        wd_buffer copy = {0};
        wd_pack_packed(&copy, options);
        ask(self, subscribes ? "subscribe" : "query", copy);
    }
}

static void run(wd_bytes input) {
    bool names_secret = fuzz_contains(input, SCENE_SECRET);
    wd_bytes query = {0}, options = {0};
    if (!packed_take(&input, &query)) {
        return;
    }
    packed_take(&input, &options);
    scene place = {0};
    scene_open(&place, scene_usual());
    wd_session *player = scene_join_player(&place);
    const msgpack_object *hash = scene_hash(&place);
    inquire(&(inquiry){&place, place.admin, query, true}, options);
    inquire(&(inquiry){&place, player, query, names_secret}, options);
    WD_CHECK(packed_alike(hash, scene_hash(&place)));
    scene_close(&place);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_value_seeds(seeds, "queries");
}

const fuzz_target fuzz_queries = {"queries", run, make_seeds, 4000};
