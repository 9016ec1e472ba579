/* A socket's bytes, through sniffing, HTTP and WebSocket. It does not matter how they are cut, and
 * no file from outside the public folder is ever sent. */
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"
#include "web/site.h"
#include "wire/channel.h"

#define SECRET "not for the public"

typedef struct visit {
    wd_channel channel;
    wd_exchange *exchange;
    wd_buffer unread;
    wd_buffer pages, frames, messages; /* what HTTP and WebSocket answer, and what is passed on */
    bool is_over;
} visit;

static const char *no_trouble(void *context) {
    return context;
}

static void serve_metrics(void *context, const wd_http_request *request, wd_buffer *out) {
    (void)context;
    wd_http_reply(out, request, 200, "metrics");
}

static void page_refused(void *context, const char *why) {
    WD_CHECK(!context && *why);
}

static const char *public_folder(void) {
    static char *path;
    if (!path) {
        WD_CHECK(mkdir(fuzz_temporary_path("public"), 0700) == 0 &&
                 mkdir(fuzz_temporary_path("public/art"), 0700) == 0 &&
                 symlink("../secret", fuzz_temporary_path("public/link")) == 0);
        fuzz_write_file(fuzz_temporary_path("secret"), wd_bytes_of(SECRET));
        fuzz_write_file(fuzz_temporary_path("public/.env"), wd_bytes_of(SECRET));
        fuzz_write_file(fuzz_temporary_path("public/index.html"), wd_bytes_of("<p>a game</p>"));
        fuzz_write_file(fuzz_temporary_path("public/art/a b.png"), wd_bytes_of("0123456789"));
        path = realpath(fuzz_temporary_path("public"), NULL);
    }
    return path;
}

static void serve(visit *self) {
    wd_exchange_step step;
    while ((step = wd_exchange_advance(self->exchange, &self->unread, &self->pages)) ==
           WD_EXCHANGE_SEND) {
    }
    self->is_over = step == WD_EXCHANGE_CLOSE;
    if (step == WD_EXCHANGE_UPGRADE) {
        wd_bytes payload;
        wd_error error;
        self->is_over = !wd_channel_upgrade(&self->channel, wd_buffer_bytes(&self->unread),
                                            &payload, &self->frames, &error);
        wd_buffer_append(&self->messages, payload.data, payload.size);
    }
}

static void receive(visit *self, wd_bytes input) {
    wd_bytes payload;
    wd_error error;
    self->is_over = !wd_channel_receive(&self->channel, input, &payload, &self->frames, &error);
    bool is_http = self->channel.protocol == WD_PROTOCOL_HTTP;
    wd_buffer_append(is_http ? &self->unread : &self->messages, payload.data, payload.size);
    if (is_http && !self->is_over) {
        serve(self);
    }
}

static void blank_dates(wd_buffer *pages) {
    for (size_t at = 0; at + 8 < pages->size; at++) {
        if (memcmp(pages->data + at, "\r\nDate: ", 8) == 0) {
            for (at += 8; pages->data[at] != '\r'; at++) {
                pages->data[at] = ' ';
            }
        }
    }
}

/* Gives the pages, and then the messages. Pings that come together may share one answer. */
static wd_buffer play(const wd_site *site, wd_bytes input, uint64_t *cuts) {
    wd_channel_scratch scratch = {0};
    visit self = {.channel.scratch = &scratch, .exchange = wd_exchange_create(site, NULL)};
    while (input.size && !self.is_over && !self.channel.ended) {
        receive(&self, cuts ? fuzz_take_piece(&input, cuts) : input);
        input.size *= cuts != NULL;
    }
    wd_bytes reply = wd_buffer_bytes(&self.messages);
    WD_CHECK(wd_channel_wrap(&self.channel, reply).size >= reply.size);
    wd_channel_finish(&self.channel, "", &self.frames);
    blank_dates(&self.pages);
    wd_buffer_append(&self.pages, self.messages.data, self.messages.size);
    wd_exchange_destroy(self.exchange);
    wd_channel_free(&self.channel);
    wd_channel_scratch_reset(&scratch, 0);
    wd_buffer_free(&self.unread);
    wd_buffer_free(&self.frames);
    wd_buffer_free(&self.messages);
    return self.pages;
}

static void run(wd_bytes input) {
    static const char script[] = "export {}";
    static const wd_builtin_file files[] = {{"/worldd.js", script, script + sizeof script - 1},
                                            {"/inspect/index.html", script, script + 6},
                                            {0}};
    uint8_t mode = fuzz_take_mode(&input);
    wd_site site = {
        .origins = {(char *[]){"https://game.example:8443", "http://[::1]"}, 2},
        .loopback_only = mode & 1,
        .public_folder = public_folder(),
        .builtin_files = files,
        .header_bytes = 512,
        .trouble = no_trouble,
        .serve_metrics = serve_metrics,
        .page_refused = page_refused,
    };
    wd_buffer whole = play(&site, input, NULL), cut = play(&site, input, &(uint64_t){mode});
    WD_CHECK(wd_bytes_equal(wd_buffer_bytes(&whole), wd_buffer_bytes(&cut)));
    WD_CHECK(!fuzz_contains(wd_buffer_bytes(&whole), SECRET) || fuzz_contains(input, SECRET));
    wd_buffer_free(&whole);
    wd_buffer_free(&cut);
}

static void make_seeds(fuzz_inputs *seeds) {
    fuzz_add_text_seeds(seeds, "web");
}

const fuzz_target fuzz_web = {"web", run, make_seeds, 10000};
