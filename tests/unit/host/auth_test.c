#include "gate/auth.h"

#include <criterion/criterion.h>

static const double NOW = 2e9;

static wd_auth auth;
static wd_limits limits;
static wd_admission admission;
static wd_error error;

static void set_up(void) {
    auth = (wd_auth){.guests = true};
    wd_vector_push(&auth.keys, wd_key_of_secret(wd_bytes_of("secret")));
    limits = wd_limits_default();
}

static void tear_down(void) {
    wd_admission_free(&admission);
    wd_auth_free(&auth);
}

TestSuite(auth, .init = set_up, .fini = tear_down, .timeout = 300);

static bool admits(const wd_bytes *token, double now_unix_seconds) {
    wd_admission_free(&admission);
    return wd_auth_admit(&auth, &limits, token, wd_bytes_of("main"), now_unix_seconds, &admission,
                         &error);
}

static char *new_guests_token(void) {
    cr_assert(admits(NULL, NOW), "%s", error.message);
    return wd_strdup(admission.guest_token);
}

static int guests_admitted_at(double now_unix_seconds) {
    int count = 0;
    while (count < 1000 && admits(NULL, now_unix_seconds)) {
        count++;
    }
    return count;
}

Test(auth, a_token_that_is_cut_or_changed_anywhere_is_refused) {
    char *text = new_guests_token();
    wd_bytes whole = wd_bytes_of(text);
    for (size_t i = 0; i < whole.size; i++) {
        cr_assert(!admits(&(wd_bytes){text, i}, NOW));
        for (int bit = 1; bit < 128; bit <<= 1) {
            text[i] ^= bit;
            cr_assert(!admits(&whole, NOW), "%s", text);
            text[i] ^= bit;
        }
    }
    cr_assert(admits(&whole, NOW));
    free(text);
}

Test(auth, a_token_lasts_until_its_exp_and_a_guests_is_renewed) {
    limits.guest_token_seconds = 100;
    char *text = new_guests_token();
    wd_bytes token = wd_bytes_of(text);
    cr_assert(!admits(&token, NOW + 100));
    cr_assert(admits(&token, NOW + 99.9));
    cr_assert(admission.token.expires_unix_seconds == NOW + 199);
    auth.guests = false;
    cr_assert(admits(&token, NOW) && !admission.guest_token);
    free(text);
}

Test(auth, new_guests_come_at_their_rate_whatever_the_clock_does) {
    cr_assert_eq(guests_admitted_at(NOW), 100);
    cr_assert_eq(error.code, WD_OVERLOADED);
    cr_assert_eq(guests_admitted_at(NOW + 0.25), 25);
    cr_assert_eq(guests_admitted_at(NOW + 3600), 100);
    cr_assert_eq(guests_admitted_at(NOW), 0);
    cr_assert_eq(guests_admitted_at(NOW + 0.5), 50);
}
