/* Mail between the worlds. A parcel or its receipt may be slow or lost, and one may still arrive
 * after its sender has crashed or sent it again. */
#include "engine/group.h"
#include "storm.h"

static void send_on(storm *self, parcel *one, int stage, wd_code outcome) {
    one->stage = stage;
    one->outcome = outcome;
    one->due_ns = self->now_ns + below(self, strikes(self, 20) ? 3000 : 30) * MS;
}

static int compare_destinations(const void *a, const void *b) {
    return strcmp((*(const wd_host_request *const *)a)->world,
                  (*(const wd_host_request *const *)b)->world);
}

/* Each world has the game to itself here. Groups of worlds are tests/sim/upgrade's. */
static void reload(world *self, const wd_host_request *request) {
    wd_buffer answer = {0};
    wd_error error;
    REQUIRE(wd_engine_check_reload(self->engine, &error) &&
                wd_engine_reload(self->engine, &answer, &error),
            "%s does not reload: %s", self->name, error.message);
    wd_engine_finish_host_request(self->engine, request, wd_buffer_bytes(&answer), NULL);
    wd_buffer_free(&answer);
    self->due_ns = 0;
}

void post_collect(world *self) {
    storm *weather = self->storm;
    WD_VECTOR(const wd_host_request *) requests = {0};
    for (const wd_host_request *request; (request = wd_engine_take_host_request(self->engine));) {
        if (request->kind == WD_HOST_REQUEST_METHOD && request->method == WD_METHOD_reload) {
            reload(self, request);
            continue;
        }
        REQUIRE(request->kind == WD_HOST_REQUEST_MAIL, "%s asks for more than mail", self->name);
        wd_vector_push(&requests, request);
    }
    /* The engine gives them in an order that varies from run to run, and a seed must replay. */
    wd_sort(requests.items, requests.count, sizeof *requests.items, compare_destinations);
    for (size_t at = 0; at < requests.count; at++) {
        const wd_host_request *request = requests.items[at];
        parcel *one = WD_NEW(parcel);
        *one = (parcel){.from = self, .request = request};
        for (size_t i = 0; i < WORLD_COUNT; i++) {
            one->to =
                strcmp(weather->worlds[i].name, request->world) ? one->to : &weather->worlds[i];
        }
        wd_buffer_append(&one->bytes, request->bytes.data, request->bytes.size);
        send_on(weather, one, one->to ? OUTWARD : HOMEWARD, WD_NOT_FOUND);
        wd_vector_push(&weather->parcels, one);
    }
    wd_vector_free(&requests);
    bool delivered;
    for (parcel *one; (one = wd_engine_take_receipt(self->engine, &delivered));) {
        bool is_lost = delivered && strikes(weather, 8);
        weather->tally->receipts_lost += is_lost;
        send_on(weather, one, HOMEWARD, delivered && !is_lost ? WD_OK : WD_STORAGE_ERROR);
    }
}

static void tell_sender(parcel *one, wd_code outcome) {
    if (one->request) {
        wd_engine_finish_host_request(one->from->engine, one->request, (wd_bytes){0},
                                      outcome == WD_OK ? NULL
                                                       : &(wd_error){outcome, "undelivered"});
        one->from->due_ns = 0;
        one->request = NULL;
    }
}

static void arrive(storm *self, parcel *one) {
    if (!one->to->engine || one->to->is_stopping || strikes(self, 10)) {
        self->tally->parcels_lost++;
        send_on(self, one, HOMEWARD, WD_STORAGE_ERROR);
    } else {
        one->stage = ACCEPTED;
        one->to->due_ns = 0;
        wd_engine_accept_mail(one->to->engine, wd_buffer_bytes(&one->bytes), one);
    }
}

void post_carry(storm *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->parcels.count; i++) {
        parcel *one = self->parcels.items[i];
        if (one->stage == HOMEWARD && one->due_ns <= self->now_ns) {
            tell_sender(one, one->outcome);
            wd_buffer_free(&one->bytes);
            free(one);
            continue;
        }
        if (one->stage == OUTWARD && one->due_ns <= self->now_ns) {
            arrive(self, one);
        } else if (one->to && strikes(self, 200)) {
            tell_sender(one, WD_STORAGE_ERROR);
        }
        self->parcels.items[kept++] = one;
    }
    self->parcels.count = kept;
}

void post_forget(world *closed) {
    for (size_t i = 0; i < closed->storm->parcels.count; i++) {
        parcel *one = closed->storm->parcels.items[i];
        one->request = one->from == closed ? NULL : one->request;
        if (one->to == closed && one->stage == ACCEPTED) {
            send_on(closed->storm, one, HOMEWARD, WD_STORAGE_ERROR);
        }
    }
}
