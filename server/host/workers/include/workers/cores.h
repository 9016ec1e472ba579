/* How many threads this process can keep busy. */
#ifndef WORKERS_CORES_H
#define WORKERS_CORES_H

#include <stddef.h>
#include <stdint.h>

/* The cores that it may run on, or fewer under a CPU quota, such as a container's. At least 1. */
size_t wd_usable_cores(void);

/* The tightest quota of its control group and of those above it, in cores, rounded up; SIZE_MAX if
 * there is none. The paths are those of /proc/self/cgroup and /sys/fs/cgroup. */
size_t wd_cpu_quota(const char *groups_path, const char *mount_path);

#endif
