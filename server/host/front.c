#include "front.h"

#include "log.h"
#include "metrics/scrape.h"

struct wd_front {
    uv_loop_t loop;
    wd_mailbox mailbox;
    uv_prepare_t before_sleep;
    wd_reception reception;
    wd_connection_totals totals;
    wd_connection_set connections;
    wd_router *router;
    wd_metrics *metrics;
    uint64_t next_warning_ns;

    bool (*done)(void *context);
    void *done_context;
};

static void before_sleeping(uv_prepare_t *before_sleep) {
    wd_front *front = before_sleep->data;
    wd_connection_set_trim(&front->connections);
    if (front->done && front->done(front->done_context)) {
        uv_stop(&front->loop);
    }
}

static wd_directory *directory_of(void *front) {
    return wd_router_directory(wd_front_router(front));
}

static void *find_world(void *front, wd_bytes name, wd_error *error) {
    return wd_directory_find(directory_of(front), name, error);
}

static void hand_off(void *front, wd_hosted *world, wd_handoff *handoff) {
    wd_shard_receive(wd_world_entry_shard(wd_directory_entry_of(directory_of(front), world)),
                     handoff);
}

static void ask(void *front, wd_host_call *call) {
    wd_router_serve(wd_front_router(front), call);
}

static wd_cluster *cluster_of(void *front) {
    return wd_router_cluster(wd_front_router(front));
}

static wd_bytes name_nodes(void *front) {
    return cluster_of(front) ? wd_cluster_packed_addresses(cluster_of(front)) : (wd_bytes){0};
}

static bool is_from_node(void *front, const char *origin) {
    return wd_cluster_served(cluster_of(front), origin);
}

static const char *find_trouble(void *front) {
    return wd_directory_trouble(directory_of(front));
}

static void serve_metrics(void *context, const wd_http_request *request, wd_buffer *out) {
    wd_front *front = context;
    wd_buffer more = {0};
    if (cluster_of(front)) {
        wd_cluster_write_metrics(cluster_of(front), &more);
    }
    wd_scrape_answer(front->metrics, !find_trouble(front), wd_buffer_bytes(&more),
                     front->reception.rules.auth, request, out);
    wd_buffer_free(&more);
}

static void log_refused_page(void *context, const char *why) {
    if (wd_log_is_due(&((wd_front *)context)->next_warning_ns)) {
        wd_log(WD_LOG_WARN, NULL, "%s", why);
    }
}

wd_front *wd_front_create(const wd_front_def *def) {
    const wd_config *config = def->config;
    wd_front *front = WD_NEW(wd_front);
    front->reception = (wd_reception){
        .identity = def->identity,
        .rules = {.limits = &config->limits,
                  .auth = def->auth,
                  .find_world = find_world,
                  .context = front},
        .site = {.origins = {config->allowed_origins.items, config->allowed_origins.count},
                 .loopback_only = !def->auth,
                 .public_folder = def->public_folder,
                 .builtin_files = wd_builtin_files,
                 .header_bytes = config->limits.http_header_bytes,
                 .trouble = find_trouble,
                 .serve_metrics = serve_metrics,
                 .is_from_node = def->lease ? is_from_node : NULL,
                 .page_refused = log_refused_page,
                 .context = front},
        .hand_off = hand_off,
        .ask = ask,
        .nodes = name_nodes,
    };
    WD_CHECK(uv_loop_init(&front->loop) == 0);
    wd_mailbox_open(&front->mailbox, &front->loop);
    front->connections = (wd_connection_set){.loop = &front->loop,
                                             .mailbox = &front->mailbox,
                                             .limits = &config->limits,
                                             .reception = &front->reception};
    wd_connection_set_open(&front->connections, &front->totals);
    front->metrics = wd_metrics_create();
    front->router = wd_router_create((wd_host_context){.config = config,
                                                       .games = def->games,
                                                       .backend = def->backend,
                                                       .lease = def->lease,
                                                       .metrics = front->metrics},
                                     &front->mailbox, &front->totals);
    uv_prepare_init(&front->loop, &front->before_sleep);
    front->before_sleep.data = front;
    uv_prepare_start(&front->before_sleep, before_sleeping);
    return front;
}

void wd_front_destroy(wd_front *front) {
    wd_router_destroy(front->router);
    wd_metrics_destroy(front->metrics);
    wd_mailbox_close(&front->mailbox);
    wd_connection_set_close(&front->connections);
    uv_close((uv_handle_t *)&front->before_sleep, NULL);
    uv_run(&front->loop, UV_RUN_DEFAULT);
    WD_CHECK(uv_loop_close(&front->loop) == 0);
    wd_vector_free(&front->totals.each);
    free(front);
}

uv_loop_t *wd_front_loop(wd_front *front) {
    return &front->loop;
}

wd_connection_set *wd_front_connections(wd_front *front) {
    return &front->connections;
}

wd_router *wd_front_router(wd_front *front) {
    return front->router;
}

void wd_front_run(wd_front *front, bool (*done)(void *context), void *context) {
    front->done = done;
    front->done_context = context;
    uv_run(&front->loop, UV_RUN_DEFAULT);
    front->done = NULL;
}

void wd_front_stop(wd_front *front) {
    wd_connection_set_shut_down(&front->connections);
    wd_router_finish(front->router);
    wd_mailbox_empty(&front->mailbox);
}
