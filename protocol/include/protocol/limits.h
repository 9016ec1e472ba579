/* Every limit of the daemon: its name, its default, and the range that --limit may give it. */
#ifndef PROTOCOL_LIMITS_H
#define PROTOCOL_LIMITS_H

#include <inttypes.h>

#include "base/error_fields.h"

#define WD_KIB UINT64_C(1024)
#define WD_MIB (1024 * WD_KIB)
#define WD_GIB (1024 * WD_MIB)
#define WD_NO_CEILING (UINT64_C(1) << 42)

/* X(name, default, highest); the lowest is always 1. */
#define WD_LIMITS(X)                                                                               \
    X(message_bytes, 16 * WD_MIB, WD_GIB)                                                          \
    X(player_message_bytes, 64 * WD_KIB, WD_GIB)                                                   \
    X(join_message_bytes, 16 * WD_KIB, WD_GIB)                                                     \
    X(message_depth, 32, 32)                                                                       \
    X(message_elements, 1000000, WD_GIB)                                                           \
    X(value_depth, 24, 24)                                                                         \
    X(value_bytes, WD_MIB, WD_GIB)                                                                 \
    X(player_value_bytes, 4 * WD_KIB, WD_GIB)                                                      \
    X(name_bytes, 255, 4096)                                                                       \
    X(batch_ops, 10000, WD_NO_CEILING)                                                             \
    X(target_entities, 100000, WD_NO_CEILING)                                                      \
    X(create_entities, 1000000, 1 << 25)                                                           \
    X(world_entities, 16000000, 1 << 25)                                                           \
    X(world_bytes, 4 * WD_GIB, WD_NO_CEILING)                                                      \
    X(schema_types, 4096, 1 << 20)                                                                 \
    X(schema_components, 4096, 32767)                                                              \
    X(entity_components, 256, 4096)                                                                \
    X(type_fields, 256, 4096)                                                                      \
    X(type_bytes, 64 * WD_KIB, WD_MIB)                                                             \
    X(archetypes, 16384, 65000)                                                                    \
    X(family_depth, 1024, 1 << 20)                                                                 \
    X(prefab_depth, 32, 256)                                                                       \
    X(query_terms, 128, 4096)                                                                      \
    X(query_rows, 100000, 1 << 25)                                                                 \
    X(reply_bytes, 32 * WD_MIB, WD_GIB)                                                            \
    X(request_work_percent, 50, 10000)                                                             \
    X(player_work_percent, 5, 10000)                                                               \
    X(player_requests_per_second, 500, WD_GIB)                                                     \
    X(player_request_burst, 1000, WD_GIB)                                                          \
    X(player_rows_per_second, 2000000, WD_NO_CEILING)                                              \
    X(subscriptions, 256, 65536)                                                                   \
    X(player_subscriptions, 32, 65536)                                                             \
    X(connections, 16384, 1 << 20)                                                                 \
    X(player_connections, 8, 1 << 20)                                                              \
    X(unauthenticated_connections, 4096, 1 << 20)                                                  \
    X(guests_per_second, 100, WD_GIB)                                                              \
    X(guest_token_seconds, 30 * UINT64_C(86400), WD_GIB)                                           \
    X(refusals_before_join, 64, WD_GIB)                                                            \
    X(http_header_bytes, 32 * WD_KIB, 64 * WD_KIB)                                                 \
    X(watchdog_seconds, 120, 86400)                                                                \
    X(handshake_seconds, 10, 86400)                                                                \
    X(http_idle_seconds, 75, 86400)                                                                \
    X(dead_peer_seconds, 60, 32767)                                                                \
    X(write_stall_seconds, 120, 86400)                                                             \
    X(unanswered_requests, 16384, WD_NO_CEILING)                                                   \
    X(unanswered_bytes, 32 * WD_MIB, WD_NO_CEILING)                                                \
    X(output_soft_bytes, 4 * WD_MIB, WD_NO_CEILING)                                                \
    X(output_hard_bytes, 64 * WD_MIB, WD_NO_CEILING)                                               \
    X(player_output_soft_bytes, WD_MIB, WD_NO_CEILING)                                             \
    X(player_output_hard_bytes, 8 * WD_MIB, WD_NO_CEILING)                                         \
    X(all_buffers_bytes, WD_GIB, WD_NO_CEILING)                                                    \
    X(command_cpu_ms, 50, 86400000)                                                                \
    X(system_cpu_ms, 500, 86400000)                                                                \
    X(load_cpu_ms, 30000, 86400000)                                                                \
    X(lua_heap_bytes, 256 * WD_MIB, WD_NO_CEILING)                                                 \
    X(pending_messages, 1000000, WD_GIB)                                                           \
    X(pending_message_bytes, 256 * WD_MIB, WD_NO_CEILING)                                          \
    X(kept_failures, 100000, WD_GIB)                                                               \
    X(tick_deliveries, 100000, WD_NO_CEILING)                                                      \
    X(tick_events, 100000, WD_NO_CEILING)                                                          \
    X(payload_bytes, 64 * WD_KIB, WD_GIB)                                                          \
    X(machine_record_bytes, 256 * WD_KIB, WD_GIB)                                                  \
    X(tick_overruns, 8, WD_NO_CEILING)                                                             \
    X(tick_state_changes, 1000, WD_NO_CEILING)                                                     \
    X(player_retry_keys, 10000, WD_GIB)                                                            \
    X(retry_key_bytes, 256 * WD_MIB, WD_NO_CEILING)                                                \
    X(profile_seconds, 60, 86400)                                                                  \
    X(step_ticks, 1000000, WD_NO_CEILING)                                                          \
    X(tick_rate_hz, 1000, 1000)                                                                    \
    X(catch_up_ticks, 5, 1000000)                                                                  \
    X(worlds, 1024, 1 << 20)                                                                       \
    X(labelled_points, 256, 65536)                                                                 \
    X(automatic_points, 16, 4096)                                                                  \
    X(history_bytes, WD_GIB, WD_NO_CEILING)                                                        \
    X(open_stores, 64, 65536)                                                                      \
    X(transfers, 4, 1024)                                                                          \
    X(backup_idle_seconds, 60, 86400)                                                              \
    X(journal_bytes, 64 * WD_MIB, WD_NO_CEILING)                                                   \
    X(commit_lag_seconds, 10, 86400)                                                               \
    X(commit_stall_seconds, 60, 86400)                                                             \
    X(lease_seconds, 6, 3600)                                                                      \
    X(database_connections, 8, 64)                                                                 \
    X(log_lines_per_second, 100, WD_NO_CEILING)

typedef struct wd_limits {
#define WD_LIMIT_FIELD(name, usual, highest) uint64_t name;
    WD_LIMITS(WD_LIMIT_FIELD)
#undef WD_LIMIT_FIELD
} wd_limits;

wd_limits wd_limits_default(void);
bool wd_limits_set(wd_limits *limits, wd_bytes name, uint64_t value, wd_error *error);

/* As a map from name to value. */
void wd_limits_pack(const wd_limits *limits, wd_buffer *out);

/* Fails with "<what> is over <value> (limit <name>)" unless `amount` is within the limit. */
#define WD_WITHIN(limits, name, amount, code, what, error)                                         \
    ((amount) <= (limits)->name ||                                                                 \
     wd_fail_limit(error, code, #name, "%s is over %" PRIu64, what, (limits)->name))

#endif
