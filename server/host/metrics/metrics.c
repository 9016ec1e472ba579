#include "metrics/metrics.h"

#include <pthread.h>

#include "base/text.h"
#include "clock.h"
#include "metrics/metric_families.h"
#include "protocol/object.h"

/* A world posts once a second at most, and all of them together about this often. */
enum { POSTS_PER_SECOND = 100, ZONE_BYTES = 8192 };

/* A world's lines, family by family. */
typedef struct posting {
    wd_buffer text;
    size_t *ends;
} posting;

struct wd_world_metrics {
    wd_metrics *metrics;
    char *name;
    posting posted; /* under the lock */
    uint64_t next_post_ns;
    bool was_healthy;
};

struct wd_metrics {
    pthread_mutex_t lock;
    WD_VECTOR(wd_world_metrics *) worlds;
};

wd_metrics *wd_metrics_create(void) {
    wd_metrics *metrics = WD_NEW(wd_metrics);
    pthread_mutex_init(&metrics->lock, NULL);
    return metrics;
}

static void free_posting(posting *lines) {
    wd_buffer_free(&lines->text);
    free(lines->ends);
}

void wd_metrics_destroy(wd_metrics *metrics) {
    WD_CHECK(metrics->worlds.count == 0);
    wd_vector_free(&metrics->worlds);
    pthread_mutex_destroy(&metrics->lock);
    free(metrics);
}

wd_world_metrics *wd_metrics_add_world(wd_metrics *metrics, const char *name) {
    wd_world_metrics *world = WD_NEW(wd_world_metrics);
    world->metrics = metrics;
    world->name = wd_strdup(name);
    pthread_mutex_lock(&metrics->lock);
    wd_vector_push(&metrics->worlds, world);
    pthread_mutex_unlock(&metrics->lock);
    return world;
}

void wd_metrics_remove_world(wd_world_metrics *world) {
    wd_metrics *metrics = world->metrics;
    pthread_mutex_lock(&metrics->lock);
    size_t index = 0;
    while (metrics->worlds.items[index] != world) {
        index++;
    }
    metrics->worlds.items[index] = metrics->worlds.items[--metrics->worlds.count];
    pthread_mutex_unlock(&metrics->lock);
    free_posting(&world->posted);
    free(world->name);
    free(world);
}

/* The format has no escape for other control characters, nor for what is not UTF-8, so such a byte
 * becomes the four characters \xNN. */
static void add_label(wd_buffer *out, const char *name, wd_bytes value) {
    const uint8_t *bytes = value.data;
    size_t valid_bytes = wd_text_valid_bytes(value);
    wd_buffer_printf(out, "%s=\"", name);
    for (size_t i = 0; i < value.size; i++) {
        if (bytes[i] == '\n') {
            wd_buffer_printf(out, "\\n");
        } else if (bytes[i] < 0x20 || bytes[i] == 0x7f || (i >= valid_bytes && bytes[i] > 0x7f)) {
            wd_buffer_printf(out, "\\\\x%02x", bytes[i]);
        } else {
            wd_buffer_append(out, "\\", bytes[i] == '"' || bytes[i] == '\\');
            wd_buffer_append(out, &bytes[i], 1);
        }
    }
    wd_buffer_printf(out, "\"");
}

/* `system` is NULL for a figure of the whole world. */
static void add_line(wd_buffer *out, const wd_metric_family *family, const char *world,
                     const msgpack_object *system, double value) {
    wd_bytes system_name;
    wd_buffer_printf(out, "worldd_%s{", family->name);
    add_label(out, "world", wd_bytes_of(world));
    if (wd_object_text(wd_object_get(system, "name"), &system_name)) {
        add_label(out, ",system", system_name);
    }
    wd_buffer_printf(out, "} %.15g\n", value);
}

static double figure_in(const msgpack_object *map, const wd_metric_family *family) {
    const msgpack_object *figure =
        wd_object_get(family->section ? wd_object_get(map, family->section) : map, family->key);
    if (wd_object_is(figure, MSGPACK_OBJECT_BOOLEAN)) {
        return figure->via.boolean;
    }
    long double number;
    WD_CHECK(wd_object_number(figure, &number));
    return (double)number / (wd_text_ends_with(family->key, "_us") ? 1e6 : 1);
}

static posting make_posting(const char *world, wd_engine *engine, bool is_healthy) {
    wd_buffer packed_stats = {0}, packed_systems = {0};
    msgpack_object stats, systems;
    msgpack_zone zone;
    if (engine) {
        wd_engine_describe(engine, WD_METHOD_stats, &packed_stats);
        wd_engine_describe(engine, WD_METHOD_systems, &packed_systems);
    }
    WD_CHECK(msgpack_zone_init(&zone, ZONE_BYTES) &&
             wd_object_unpack(wd_buffer_bytes(&packed_stats), &zone, &stats) &&
             wd_object_unpack(wd_buffer_bytes(&packed_systems), &zone, &systems));

    posting lines = {.ends = wd_alloc_zeroed(wd_metric_family_count, sizeof(size_t))};
    for (size_t i = 0; i < wd_metric_family_count; i++) {
        const wd_metric_family *family = &wd_metric_families[i];
        if (family->source == WD_FROM_HEALTH) {
            add_line(&lines.text, family, world, NULL, is_healthy);
        } else if (engine && family->source == WD_FROM_STATS) {
            add_line(&lines.text, family, world, NULL, figure_in(&stats, family));
        } else if (engine) {
            for (size_t row = 0; row < systems.via.array.size; row++) {
                const msgpack_object *system = &systems.via.array.ptr[row];
                add_line(&lines.text, family, world, system, figure_in(system, family));
            }
        }
        lines.ends[i] = lines.text.size;
    }
    msgpack_zone_destroy(&zone);
    wd_buffer_free(&packed_stats);
    wd_buffer_free(&packed_systems);
    return lines;
}

uint64_t wd_metrics_post(wd_world_metrics *world, wd_engine *engine, bool is_healthy,
                         uint64_t now_ns) {
    if (now_ns < world->next_post_ns && is_healthy == world->was_healthy) {
        return world->next_post_ns;
    }
    posting fresh = make_posting(world->name, engine, is_healthy);
    pthread_mutex_lock(&world->metrics->lock);
    posting stale = world->posted;
    world->posted = fresh;
    size_t world_count = world->metrics->worlds.count;
    pthread_mutex_unlock(&world->metrics->lock);
    free_posting(&stale);
    world->was_healthy = is_healthy;
    world->next_post_ns =
        now_ns + WD_SECOND_NS * WD_MAX(world_count, POSTS_PER_SECOND) / POSTS_PER_SECOND;
    return WD_NEVER;
}

static void add_head(wd_buffer *out, const char *name, const char *help) {
    wd_buffer_printf(out, "# HELP worldd_%s %s\n# TYPE worldd_%s %s\n", name, help, name,
                     wd_text_ends_with(name, "_total") ? "counter" : "gauge");
}

void wd_metrics_write_one(wd_buffer *out, const char *name, const char *help, uint64_t figure) {
    add_head(out, name, help);
    wd_buffer_printf(out, "worldd_%s %" PRIu64 "\n", name, figure);
}

void wd_metrics_write(wd_metrics *metrics, bool is_healthy, const wd_token *token, wd_buffer *out) {
    add_head(out, "build_info", "Always 1");
    wd_buffer_printf(out, "worldd_build_info{version=\"" WORLDD_VERSION "\"} 1\n");
    wd_metrics_write_one(out, "healthy", "1 while /healthz gives 200", is_healthy);

    WD_VECTOR(const posting *) shown = {0};
    pthread_mutex_lock(&metrics->lock);
    for (size_t i = 0; i < metrics->worlds.count; i++) {
        const wd_world_metrics *world = metrics->worlds.items[i];
        if (world->posted.ends &&
            (!token || wd_token_allows_world(token, wd_bytes_of(world->name)))) {
            wd_vector_push(&shown, &world->posted);
        }
    }
    for (size_t family = 0; family < wd_metric_family_count; family++) {
        add_head(out, wd_metric_families[family].name, wd_metric_families[family].help);
        for (size_t i = 0; i < shown.count; i++) {
            const posting *lines = shown.items[i];
            size_t start = family ? lines->ends[family - 1] : 0;
            wd_buffer_append(out, lines->text.data + start, lines->ends[family] - start);
        }
    }
    pthread_mutex_unlock(&metrics->lock);
    wd_vector_free(&shown);
}
