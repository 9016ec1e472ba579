#include "cluster/lease.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clock.h"
#include "gate/lobby.h"
#include "log.h"

enum { BEATS_IN_A_LEASE = 6, LONGEST_BEAT_MS = 1000, RETRY_MS = 100 };

/* The rest is room for two clocks that run at different rates. */
enum { TRUSTED_PERCENT = 90 };

#define MILLISECOND_NS UINT64_C(1000000)

struct wd_lease {
    wd_database *database;
    wd_registry *registry;
    wd_node self; /* its id is zero while it is not enrolled */
    uint64_t length_ms;
    wd_error failure; /* the last that was logged */

    pthread_t thread;
    int stop_descriptor; /* -1 until it is started */

    _Atomic uint64_t node, ends_ns, may_evict_ns, lapse_count;
};

wd_database *wd_lease_database(const wd_lease *lease) {
    return lease->database;
}

uint64_t wd_lease_length_ms(const wd_lease *lease) {
    return lease->length_ms;
}

uint64_t wd_lease_beat_ms(const wd_lease *lease) {
    return WD_MIN(lease->length_ms / BEATS_IN_A_LEASE, LONGEST_BEAT_MS);
}

uint64_t wd_lease_node(const wd_lease *lease) {
    return lease->node;
}

/* The two are read in the opposite order to that in which `extend` writes them. */
uint64_t wd_lease_ends_ns(const wd_lease *lease, uint64_t node) {
    uint64_t ends_ns = lease->ends_ns;
    return lease->node == node ? ends_ns : 0;
}

bool wd_lease_is_held(const wd_lease *lease) {
    return wd_clock_monotonic_ns() < lease->ends_ns;
}

uint64_t wd_lease_lapse_count(const wd_lease *lease) {
    return lease->lapse_count;
}

bool wd_lease_may_evict(const wd_lease *lease) {
    return wd_lease_is_held(lease) && wd_clock_monotonic_ns() >= lease->may_evict_ns;
}

bool wd_lease_refuse(wd_error *error) {
    return wd_fail_limit(error, WD_STORAGE_ERROR, "lease_seconds",
                         "this node has not reached the database in time");
}

static void extend(wd_lease *lease, uint64_t sent_ns) {
    lease->node = lease->self.id;
    lease->ends_ns = sent_ns + lease->length_ms * MILLISECOND_NS / 100 * TRUSTED_PERCENT;
}

static bool renew(wd_lease *lease, wd_error *error) {
    bool was_evicted = false;
    uint64_t rival_mark;
    if (lease->self.id &&
        !wd_registry_renew(lease->registry, lease->self.id, &was_evicted, error)) {
        return false;
    }
    if (was_evicted) {
        lease->self.id = 0;
        lease->ends_ns = 0;
        wd_log(WD_LOG_WARN, NULL,
               "the cluster gave this node up, so it joins again with no worlds");
    }
    return lease->self.id ||
           (wd_registry_enrol(lease->registry, &lease->self, lease->length_ms, &rival_mark,
                              error) &&
            (lease->self.id ||
             wd_fail(error, WD_CONFLICT, "a node is enrolled as %s", lease->self.address)));
}

/* Returns how long to wait. */
static uint64_t beat(wd_lease *lease) {
    wd_error error;
    uint64_t sent_ns = wd_clock_monotonic_ns();
    bool is_renewed = renew(lease, &error);
    if (!is_renewed || !wd_lease_is_held(lease)) {
        lease->may_evict_ns = wd_clock_monotonic_ns() + lease->length_ms * MILLISECOND_NS;
    }
    if (!is_renewed) {
        if (strcmp(error.message, lease->failure.message) != 0) {
            wd_log(WD_LOG_ERROR, NULL, "cannot renew this node's lease: %s", error.message);
        }
        lease->failure = error;
        return RETRY_MS;
    }
    lease->lapse_count += !wd_lease_is_held(lease);
    if (lease->failure.code != WD_OK) {
        wd_log(WD_LOG_INFO, NULL, "the database answers again");
        lease->failure = (wd_error){0};
    }
    extend(lease, sent_ns);
    uint64_t spent_ms = (wd_clock_monotonic_ns() - sent_ns) / MILLISECOND_NS;
    return wd_lease_beat_ms(lease) - WD_MIN(spent_ms, wd_lease_beat_ms(lease));
}

static void *keep(void *context) {
    wd_lease *lease = context;
    (void)pthread_setname_np(pthread_self(), "worldd-lease");
    struct pollfd stop = {lease->stop_descriptor, POLLIN, 0};
    for (uint64_t wait_ms = 0; poll(&stop, 1, (int)wait_ms) <= 0;) {
        wait_ms = beat(lease);
    }
    return NULL;
}

void wd_lease_start(wd_lease *lease) {
    lease->stop_descriptor = eventfd(0, EFD_CLOEXEC);
    WD_CHECK(lease->stop_descriptor >= 0 && pthread_create(&lease->thread, NULL, keep, lease) == 0);
}

/* Only time tells an earlier run of this node from another node with its address. */
static bool enrol(wd_lease *lease, wd_error *error) {
    for (uint64_t first_mark = 0, mark = 0;; usleep(RETRY_MS * 1000)) {
        uint64_t sent_ns = wd_clock_monotonic_ns();
        if (!wd_registry_enrol(lease->registry, &lease->self, lease->length_ms, &mark, error)) {
            return false;
        }
        if (lease->self.id) {
            extend(lease, sent_ns);
            return true;
        }
        if (first_mark && mark && mark != first_mark) {
            return wd_fail(error, WD_CONFLICT,
                           "a running node already advertises %s: give each its own --advertise",
                           lease->self.address);
        }
        if (!first_mark) {
            wd_log(WD_LOG_INFO, NULL, "waiting for the lease of the last node at %s to end",
                   lease->self.address);
            first_mark = mark;
        }
    }
}

static bool may_wait(void *lease) {
    return wd_lease_is_held(lease);
}

static char *list_games(const wd_games *games) {
    wd_buffer list = {0};
    wd_buffer_printf(&list, "/");
    for (size_t i = 0; i < games->count; i++) {
        wd_buffer_printf(&list, "%s/", games->items[i].name);
    }
    return (char *)list.data;
}

wd_lease *wd_lease_open(const wd_config *config, const wd_games *games, const char *address,
                        wd_error *error) {
    const wd_limits *limits = &config->limits;
    wd_lease *lease = WD_NEW(wd_lease);
    lease->stop_descriptor = -1;
    lease->length_ms = limits->lease_seconds * 1000;
    lease->self = (wd_node){
        .address = wd_strdup(address), .games = list_games(games), .capacity = limits->worlds};
    wd_database_def def = {
        .url = config->store,
        .user_of_it = address,
        .limits = {.automatic_points = limits->automatic_points,
                   .history_bytes = limits->history_bytes,
                   .backup_idle_seconds = limits->backup_idle_seconds},
        .connections = limits->database_connections,
        .silence_ms = lease->length_ms,
        .patience_ms = limits->commit_stall_seconds * 1000,
        .may_wait = may_wait,
        .context = lease,
    };
    lease->database = wd_database_open(&def, error);
    /* Half a lease leaves time to renew on a new connection when the old one has gone silent. */
    lease->registry =
        lease->database ? wd_registry_open(lease->database, lease->length_ms / 2, false) : NULL;
    if (!lease->registry ||
        !wd_registry_claim(lease->registry, &(wd_world_record){.name = WD_MAIN_WORLD}, error) ||
        !enrol(lease, error)) {
        wd_lease_close(lease);
        return NULL;
    }
    return lease;
}

/* Twice, since the connection may have broken since the last beat. */
static void resign(wd_lease *lease) {
    wd_error error;
    for (int tries = 0; tries < 2; tries++) {
        if (wd_registry_resign(lease->registry, lease->self.id, &error)) {
            return;
        }
    }
    wd_log(WD_LOG_WARN, NULL, "this node's lease is left to end by itself: %s", error.message);
}

void wd_lease_close(wd_lease *lease) {
    if (lease->stop_descriptor >= 0) {
        WD_CHECK(eventfd_write(lease->stop_descriptor, 1) == 0 &&
                 pthread_join(lease->thread, NULL) == 0);
        close(lease->stop_descriptor);
    }
    if (wd_lease_is_held(lease)) {
        resign(lease);
    }
    if (lease->database) {
        wd_registry_close(lease->registry);
        wd_backend_close(wd_database_backend(lease->database));
    }
    free(lease->self.address);
    free(lease->self.games);
    free(lease);
}
