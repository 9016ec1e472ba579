#include "config/config.h"

#include <criterion/criterion.h>
#include <unistd.h>

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})
#define NONE ((char *[]){NULL})

/* Each test is a process of its own. */
static char file[] = "/tmp/worldd-config-XXXXXX";
static wd_config config;
static wd_error error;

static void set_up(void) {
    int descriptor = mkstemp(file);
    cr_assert(descriptor >= 0 && close(descriptor) == 0);
}

static void tear_down(void) {
    wd_config_free(&config);
    unlink(file);
}

TestSuite(config, .init = set_up, .fini = tear_down, .timeout = 300);

static bool try_read(char **arguments, char **environment) {
    wd_config_free(&config);
    return wd_config_read(&config, arguments, environment, &error);
}

static void write_file(const char *text) {
    FILE *out = fopen(file, "w");
    cr_assert(out && fputs(text, out) >= 0 && fclose(out) == 0);
}

static void expect_refusal(char **arguments, char **environment, const char *words) {
    cr_assert(!try_read(arguments, environment), "accepted, despite: %s", words);
    cr_assert(strstr(error.message, words), "'%s' lacks '%s'", error.message, words);
}

Test(config, has_the_contracts_defaults) {
    cr_assert(try_read(NONE, WORDS("WORLDD_SERVER=x", "WORLDD_DATA=", "WORLDD_VERSION=2")));
    cr_assert_str_eq(config.listen, "127.0.0.1:7460");
    cr_assert_str_eq(config.data, "worldd-data");
    cr_assert(!config.seed.given && !config.tick_rate_hz.given && !config.paused &&
              !config.version);
}

Test(config, reads_each_spelling_of_a_flag) {
    cr_assert(try_read(WORDS("--data=a=b", "--seed", "18446744073709551615", "--tick_rate=60",
                             "--game", "x", "--paused", "--game", "y", "--watch=off"),
                       NONE));
    cr_assert_str_eq(config.data, "a=b");
    cr_assert(config.seed.value == UINT64_MAX && config.tick_rate_hz.value == 60);
    cr_assert(config.paused && !config.watch && config.games.count == 2);
}

Test(config, a_stronger_source_replaces_a_list_and_adds_to_the_limits) {
    write_file("{\"game\": [\"a\", \"b\"], \"allow_origin\": \"http://a\", \"paused\": true,"
               " \"limit\": [\"batch_ops=5\"], \"seed\": null}");
    cr_assert(try_read(WORDS("--config", file, "--game", "c", "--limit", "query_rows=6"),
                       WORDS("WORLDD_ALLOW_ORIGIN=http://b, http://c", "WORLDD_PAUSED=0")),
              "%s", error.message);
    cr_assert(config.games.count == 1 && config.allowed_origins.count == 2);
    cr_assert_str_eq(config.games.items[0], "c");
    cr_assert_str_eq(config.allowed_origins.items[1], "http://c");
    cr_assert(!config.paused && !config.seed.given);
    cr_assert(config.limits.batch_ops == 5 && config.limits.query_rows == 6);
}

Test(config, paths_in_a_file_start_from_that_file) {
    write_file(
        "\xef\xbb\xbf{\"data\": \"d\",\r\n\"game\": \"/g\", \"limit\": {\"batch_ops\": 1e6}}");
    cr_assert(try_read(WORDS("--config", file), NONE), "%s", error.message);
    cr_assert_str_eq(config.data, "/tmp/d");
    cr_assert_str_eq(config.games.items[0], "/g");
    cr_assert(config.limits.batch_ops == 1000000);
}

Test(config, names_what_is_wrong_with_a_flag) {
    expect_refusal(WORDS("--pasued"), NONE, "paused?");
    expect_refusal(WORDS("mygame"), NONE, "--game DIR");
    expect_refusal(WORDS("--data"), NONE, "--data needs DIR");
    expect_refusal(WORDS("--data", "--paused"), NONE, "--data needs DIR");
    expect_refusal(WORDS("--data", ""), NONE, "empty");
    expect_refusal(WORDS("--seed", "-1"), NONE, "--seed: '-1'");
    expect_refusal(WORDS("--seed", "18446744073709551616"), NONE, "whole number");
    expect_refusal(WORDS("--tick-rate", "0"), NONE, "from 1 to 1000");
    expect_refusal(WORDS("--tick-rate", "4294967326"), NONE, "from 1 to 1000");
    expect_refusal(WORDS("--tick-rate", "29.97"), NONE, "whole number");
    expect_refusal(WORDS("--limit", "batch_ops"), NONE, "NAME=VALUE");
    expect_refusal(WORDS("--limit", "batch_op=1"), NONE, "batch_ops?");
    expect_refusal(WORDS("--limit", "batch_ops=0"), NONE, "from 1 to");
    expect_refusal(WORDS("--limit", "batch_ops=1k"), NONE, "batch_ops: '1k'");
    expect_refusal(NONE, WORDS("WORLDD_PAUSED=maybe"), "WORLDD_PAUSED: 'maybe'");
}

Test(config, refuses_settings_that_do_not_go_together) {
    expect_refusal(WORDS("--tls-cert", "c"), NONE, "--tls-key");
    expect_refusal(WORDS("--guests"), NONE, "--auth-secret-file");
    expect_refusal(WORDS("--watch"), NONE, "--game");
    expect_refusal(WORDS("--allow-origin", "*"), NONE, "needs auth");
    expect_refusal(WORDS("--allow-origin", "example.com"), NONE, "not an origin");
    expect_refusal(WORDS("--allow-origin", "http://a/page"), NONE, "not an origin");
}

Test(config, names_what_is_wrong_with_a_file) {
    static const char *const cases[][2] = {
        {"{\n\"paused\": true,\n}", ":3: "},
        {"", ":1: "},
        {"[]", "JSON object"},
        {"{\"data\": \"a\", \"data\": \"b\"}", "duplicate"},
        {"{\"limits\": {}}", "limit?"},
        {"{\"data\": 5}", "data: a string"},
        {"{\"seed\": [1]}", "seed: a single value"},
        {"{\"limit\": {\"batch_ops\": 1.5}}", "batch_ops: '1.5'"},
        {"{\"check\": true}", "only be a flag"},
    };
    for (size_t i = 0; i < WD_COUNT(cases); i++) {
        write_file(cases[i][0]);
        expect_refusal(WORDS("--config", file), NONE, cases[i][1]);
    }
    expect_refusal(WORDS("--config", "/tmp"), NONE, "Is a directory");
}

Test(config, only_loopback_is_safe_without_auth) {
    wd_address address;
    char text[WD_ADDRESS_TEXT_BYTES];
    char *const safe[] = {"127.0.0.1:0", "127.9.9.9:65535", "[::1]:7460"};
    for (size_t i = 0; i < WD_COUNT(safe); i++) {
        cr_assert(try_read(WORDS("--listen", safe[i]), NONE));
        cr_assert(wd_config_address(&config, &address, &error), "%s", error.message);
        wd_address_print(&address, text);
        cr_assert_str_eq(text, safe[i]);
    }
    char *const wide[] = {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1"};
    for (size_t i = 0; i < WD_COUNT(wide); i++) {
        cr_assert(try_read(WORDS("--listen", wide[i]), NONE));
        cr_assert(!wd_config_address(&config, &address, &error));
        cr_assert(try_read(WORDS("--listen", wide[i], "--auth-public-key", "k"), NONE));
        cr_assert(wd_config_address(&config, &address, &error));
    }
}

Test(config, refuses_what_is_not_a_host_and_port) {
    const char *const wrong[] = {"7460",       ":7460",           "127.0.0.1",
                                 "127.0.0.1:", "127.0.0.1:65536", "::1:80",
                                 "[]:80",      "127.0.0.1:-1",    "http://localhost:80"};
    for (size_t i = 0; i < WD_COUNT(wrong); i++) {
        cr_assert(!wd_address_resolve(wrong[i], &(wd_address){0}, &error), "%s", wrong[i]);
        cr_assert(strstr(error.message, "HOST:PORT"), "%s", error.message);
    }
}
