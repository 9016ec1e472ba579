#include "workers/cores.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/worldd-cores-XXXXXX";

static void set_up(void) {
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    const char *const folders[] = {"fs", "fs/pod", "fs/pod/game", "fs/cpu", "fs/cpu/pod"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        cr_assert_eq(mkdir(folders[i], 0700), 0);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void tear_down(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(cores, .init = set_up, .fini = tear_down, .timeout = 300);

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file);
    cr_assert(fputs(text, file) >= 0);
    cr_assert_eq(fclose(file), 0);
}

static size_t quota(void) {
    return wd_cpu_quota("groups", "fs");
}

Test(cores, the_tightest_quota_of_version_2_counts_and_is_rounded_up) {
    cr_assert_eq(quota(), SIZE_MAX);
    write_file("groups", "0::/pod/game\n");
    write_file("fs/pod/game/cpu.max", "max 100000\n");
    cr_assert_eq(quota(), SIZE_MAX);
    write_file("fs/pod/game/cpu.max", "400000 100000\n");
    cr_assert_eq(quota(), 4);
    write_file("fs/pod/cpu.max", "125000 50000\n");
    cr_assert_eq(quota(), 3);
    write_file("groups", "0::/\n");
    write_file("fs/cpu.max", "10000 100000\n");
    cr_assert_eq(quota(), 1);
}

Test(cores, a_quota_of_version_1_counts_wherever_the_group_is_mounted) {
    write_file("groups", "3:cpuset:/pod\n2:cpu,cpuacct:/docker/1f\n0::/\n");
    write_file("fs/cpu/cpu.cfs_period_us", "100000\n");
    write_file("fs/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("fs/cpu/pod/cpu.cfs_period_us", "100000\n");
    write_file("fs/cpu/pod/cpu.cfs_quota_us", "100000\n");
    cr_assert_eq(quota(), SIZE_MAX);
    write_file("fs/cpu/cpu.cfs_quota_us", "200000\n");
    cr_assert_eq(quota(), 2);
    write_file("groups", "1:cpu:/pod\n");
    cr_assert_eq(quota(), 1);
}
