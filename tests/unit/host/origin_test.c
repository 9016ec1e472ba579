#include "wire/origin.h"

#include <criterion/criterion.h>

TestSuite(origin, .timeout = 300);

static const wd_origins listed = {(char *[]){"https://Game.example/", "http://localhost:5173"}, 2};

Test(origin, lets_in_programs_own_pages_and_listed_ones) {
    cr_assert(wd_origin_allowed(listed, NULL, "127.0.0.1:7460"));
    cr_assert(wd_origin_allowed(listed, "http://[::1]:7460", "[::1]:7460"));
    cr_assert(wd_origin_allowed(listed, "https://a.example", "A.example"));
    cr_assert(wd_origin_allowed(listed, "https://game.example:443", "127.0.0.1:7460"));
    cr_assert(wd_origin_allowed((wd_origins){(char *[]){"*"}, 1}, "null", "a"));
}

Test(origin, keeps_out_every_near_miss) {
    const char *const others[] = {
        "http://game.example",
        "https://game.example:444",
        "https://game.example.evil.example",
        "https://evilgame.example",
        "https://game.example@evil.example",
        "http://localhost",
        "http://localhost:7461",
        "http://localhost:72996",
        "null",
        "",
        "file://",
        "http://localhost:7460, http://evil.example",
    };
    for (size_t i = 0; i < WD_COUNT(others); i++) {
        cr_assert(!wd_origin_allowed(listed, others[i], "localhost:7460"), "%s", others[i]);
    }
    cr_assert(!wd_origin_allowed(listed, "http://localhost:7460", NULL));
}

Test(origin, knows_this_machines_own_names) {
    const char *const ours[] = {"localhost",   "LOCALHOST:1", "a.localhost:1",
                                "127.0.0.2:1", "[::1]:1",     "game.example:8"};
    const char *const others[] = {"localhost.evil.example",
                                  "127.0.0.1.evil.example",
                                  "notlocalhost",
                                  "0.0.0.0:7460",
                                  "[::1",
                                  "",
                                  "localhost, evil.example"};
    for (size_t i = 0; i < WD_COUNT(ours); i++) {
        cr_assert(wd_host_allowed(listed, ours[i]), "%s", ours[i]);
    }
    for (size_t i = 0; i < WD_COUNT(others); i++) {
        cr_assert(!wd_host_allowed(listed, others[i]), "%s", others[i]);
    }
}
