/* libuv ignores quotas before version 1.49. */
#include "workers/cores.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"

/* Up to two numbers. One that is missing, "max" or -1 comes out as zero or less. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    wd_buffer path = {0};
    char line[64] = "", *rest;
    wd_buffer_printf(&path, "%s/%s", folder, name);
    FILE *file = fopen((char *)path.data, "re");
    if (file) {
        (void)!fgets(line, sizeof line, file);
        (void)fclose(file);
    }
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
    wd_buffer_free(&path);
}

static size_t quota_of_group(const char *folder, bool is_version_2) {
    long long quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", period);
    long long period_us = is_version_2 ? quota[1] : period[0];
    return quota[0] > 0 && period_us > 0 ? (size_t)((quota[0] - 1) / period_us + 1) : SIZE_MAX;
}

/* A container may see its own group at the top of the mount, whatever that group's path is. */
static size_t tightest_quota(const char *mount_path, const char *group, bool is_version_2) {
    wd_buffer folder = {0};
    wd_buffer_printf(&folder, "%s%s", mount_path, is_version_2 ? "" : "/cpu");
    size_t top_bytes = folder.size, cores = SIZE_MAX;
    wd_buffer_printf(&folder, "%s/", group);
    for (char *slash; (slash = strrchr((char *)folder.data + top_bytes, '/'));) {
        *slash = '\0';
        size_t quota = quota_of_group((char *)folder.data, is_version_2);
        cores = WD_MIN(cores, quota);
    }
    wd_buffer_free(&folder);
    return cores;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0) {
            return true;
        }
    }
    return false;
}

size_t wd_cpu_quota(const char *groups_path, const char *mount_path) {
    FILE *groups = fopen(groups_path, "re");
    if (!groups) {
        return SIZE_MAX;
    }
    size_t cores = SIZE_MAX, room = 0;
    char *line = NULL;
    /* Each line is NUMBER:CONTROLLERS:PATH, and version 2's has no controllers. */
    while (getline(&line, &room, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists_cpu(controllers))) {
            size_t quota = tightest_quota(mount_path, group, !*controllers);
            cores = WD_MIN(cores, quota);
        }
    }
    free(line);
    (void)fclose(groups);
    return cores;
}

size_t wd_usable_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    size_t quota = wd_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return WD_MIN((size_t)WD_MAX(cores, 1), quota);
}
