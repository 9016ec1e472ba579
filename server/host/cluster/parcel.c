/* What nodes post to each other. Its layout is part of the database's format.
 *
 * A parcel is a u32 kind and the u64 number that its asker gave it. An errand goes on with its
 * sized method (empty for mail), world, game, bytes and claims; an answer with a u32 code, and a
 * sized message, fields and result. */
#include "base/reader.h"
#include "cluster/state.h"

enum { ERRAND, ANSWER };

/* In place of a method, so that an older node says that it knows none such. */
#define STEP "@step"

/* Another node's errand. */
typedef struct visit {
    wd_trip trip; /* first, so that it leads back here */
    wd_host_request errand;
    wd_cluster *cluster;
    wd_parcel parcel;
    uint64_t number;
    char *world, *game;
} visit;

static void write_text(wd_buffer *out, const char *text) {
    wd_write_sized(out, wd_bytes_of(text ? text : ""));
}

static char *read_text(wd_reader *in) {
    wd_bytes text = wd_read_sized(in);
    return text.size ? strndup(text.data, text.size) : NULL;
}

void wd_parcel_write_errand(wd_buffer *out, uint64_t number, const wd_host_request *errand,
                            const char *game) {
    wd_write_u32(out, ERRAND);
    wd_write_u64(out, number);
    write_text(out, errand->kind == WD_HOST_REQUEST_MAIL   ? NULL
                    : errand->kind == WD_HOST_REQUEST_STEP ? STEP
                                                           : wd_methods[errand->method].name);
    write_text(out, errand->world);
    write_text(out, game);
    wd_write_sized(out, errand->bytes);
    wd_write_sized(out, errand->claims);
}

static void answer_visit(void *context) {
    visit *ended = context;
    wd_parcel answer = {.node = ended->parcel.node};
    wd_write_u32(&answer.body, ANSWER);
    wd_write_u64(&answer.body, ended->number);
    wd_write_u32(&answer.body, ended->trip.error.code);
    write_text(&answer.body, ended->trip.error.message);
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        write_text(&answer.body, wd_error_text(&ended->trip.error, field));
    }
    wd_write_sized(&answer.body, wd_buffer_bytes(&ended->trip.result));
    wd_round *next = wd_clerk_open_round(ended->cluster->clerk);
    wd_vector_push(&next->outgoing, answer);
    wd_clerk_close_round(ended->cluster->clerk, true);
    ended->cluster->visit_count--;
    wd_buffer_free(&ended->trip.result);
    wd_buffer_free(&ended->parcel.body);
    free(ended->world);
    free(ended->game);
    free(ended);
}

static void serve(wd_cluster *cluster, wd_parcel *parcel, uint64_t number, wd_reader *in) {
    visit *made = WD_NEW(visit);
    *made = (visit){.cluster = cluster, .parcel = *parcel, .number = number};
    parcel->body = (wd_buffer){0};
    wd_bytes method_name = wd_read_sized(in);
    const wd_method *method = method_name.size ? wd_method_find(method_name, NULL) : NULL;
    bool is_step = wd_bytes_equal(method_name, wd_bytes_of(STEP));
    made->errand.kind = method    ? WD_HOST_REQUEST_METHOD
                        : is_step ? WD_HOST_REQUEST_STEP
                                  : WD_HOST_REQUEST_MAIL;
    made->errand.method = method ? method->id : 0;
    made->errand.world = made->world = read_text(in);
    made->game = read_text(in);
    made->errand.bytes = wd_read_sized(in);
    made->errand.claims = wd_read_sized(in);
    made->trip = (wd_trip){.errand = &made->errand,
                           .is_visit = true,
                           .game = made->game,
                           .home = cluster->directory->mailbox,
                           .arrive = answer_visit};
    cluster->visit_count++;
    if (!in->failed && (method || is_step || (!method_name.size && made->world))) {
        wd_directory_serve(cluster->directory, &made->trip);
    } else {
        wd_fail(&made->trip.error, WD_STORAGE_ERROR,
                "the node that was asked runs an older worldd");
        wd_trip_end(&made->trip);
    }
}

uint64_t wd_parcel_open(wd_cluster *cluster, wd_parcel *parcel, wd_trip *answer) {
    wd_reader in = wd_reader_of(wd_buffer_bytes(&parcel->body));
    uint32_t kind = wd_read_u32(&in);
    uint64_t number = wd_read_u64(&in);
    if (kind == ERRAND) {
        serve(cluster, parcel, number, &in);
        return 0;
    }
    uint32_t code = wd_read_u32(&in);
    wd_bytes message = wd_read_sized(&in);
    wd_fail(&answer->error, code <= WD_REDIRECT ? code : WD_STORAGE_ERROR, "%.*s",
            (int)message.size, (const char *)message.data);
    for (wd_error_field field = 0; field < (int)WD_ERROR_FIELD_COUNT; field++) {
        wd_error_add_text(&answer->error, field, wd_read_sized(&in));
    }
    wd_bytes result = wd_read_sized(&in);
    wd_buffer_append(&answer->result, result.data, result.size);
    return kind == ANSWER && !in.failed ? number : 0;
}
