#include "metrics/metric_families.h"

#include "base/memory.h"

#define STATS(section, key) WD_FROM_STATS, section, key
#define SYSTEM(key) WD_FROM_SYSTEMS, NULL, key

/* clang-format off */
const wd_metric_family wd_metric_families[] = {
    {"world_up", WD_FROM_HEALTH, NULL, "", "1 while the world is open and its store takes commits in time"},
    {"world_paused", STATS("tick", "paused"), "1 while it is paused"},
    {"entities", STATS(NULL, "entities"), "Entities"},
    {"archetypes", STATS(NULL, "archetypes"), "Distinct sets of components"},
    {"memory_bytes", STATS(NULL, "memory_bytes"), "Memory that the world's data takes"},
    {"pending_messages", STATS(NULL, "messages"), "Messages and timers not yet delivered"},
    {"players", STATS(NULL, "players"), "Players who are present"},
    {"script_errors_total", STATS(NULL, "script_errors"), "Errors in the game's code"},
    {"failures", STATS(NULL, "failures"), "Letters, messages, leaves and changes that wait to be retried"},
    {"failures_dropped_total", STATS(NULL, "failures_dropped"), "Failures that made way for newer ones"},
    {"ticks_total", STATS("tick", "full"), "Full ticks"},
    {"slipped_ticks_total", STATS("tick", "slipped"), "Ticks given up because the world fell behind"},
    {"tick_rate_hertz", STATS("tick", "rate"), "Ticks that are due in a second"},
    {"tick_median_seconds", STATS("tick", "p50_us"), "The median of recent ticks"},
    {"tick_p99_seconds", STATS("tick", "p99_us"), "The 99th percentile of recent ticks"},
    {"tick_max_seconds", STATS("tick", "max_us"), "The longest of recent ticks"},
    {"commits_total", STATS("store", "commits"), "Commits"},
    {"snapshots_total", STATS("store", "snapshots"), "Snapshots"},
    {"last_commit_seconds", STATS("store", "last_commit_us"), "How long the last commit took"},
    {"snapshot_bytes", STATS("store", "snapshot_bytes"), "The size of the last snapshot"},
    {"journal_bytes", STATS("store", "journal_bytes"), "The size of the commits since then"},
    {"connections", STATS("traffic", "connections"), "Connections to the world"},
    {"requests_total", STATS("traffic", "requests"), "Requests"},
    {"refusals_total", STATS("traffic", "refusals"), "Requests that got an error"},
    {"deltas_total", STATS("traffic", "deltas"), "Deltas sent to subscribers"},
    {"delta_bytes_total", STATS("traffic", "delta_bytes"), "The size of those deltas"},
    {"events_total", STATS("traffic", "events"), "Events"},
    {"system_enabled", SYSTEM("enabled"), "0 if it was turned off, or overran its budget"},
    {"system_runs_total", SYSTEM("runs"), "Runs"},
    {"system_errors_total", SYSTEM("errors"), "Runs that failed"},
    {"system_last_seconds", SYSTEM("last_us"), "How long its last run took"},
    {"system_max_seconds", SYSTEM("max_us"), "How long its longest run took"},
};
/* clang-format on */

const size_t wd_metric_family_count = WD_COUNT(wd_metric_families);
