#include "support.h"
#include "worldd/graph.h"

static wd_graph *graph;
static wd_buffer events;

static void set_up_graph(void) {
    graph = wd_graph_create();
}

static void destroy_graph(void) {
    wd_graph_destroy(graph);
    graph = NULL;
}

static void tear_down_graph(void) {
    destroy_graph();
    wd_buffer_free(&events);
}

TestSuite(graph, .init = set_up_graph, .fini = tear_down_graph, .timeout = 120);

/* A system's context is its name. */
static bool on_load(wd_graph *owner, void *name, void **service, wd_error *failure) {
    (void)owner, (void)service;
    wd_buffer_printf(&events, "+%s ", (char *)name);
    return strcmp(name, "broken") != 0 || wd_fail(failure, WD_REJECTED, "no power");
}

static void on_tick(wd_graph *owner, void *name, double dt_seconds) {
    cr_assert(owner == graph && dt_seconds == 0.5);
    wd_buffer_printf(&events, "%s ", (char *)name);
}

static void on_destroy(wd_graph *owner, void *name, void *service) {
    (void)owner, (void)service;
    wd_buffer_printf(&events, "-%s ", (char *)name);
}

static void on_cut(const wd_system_info *const *systems, size_t count, void *context) {
    for (size_t i = 0; i < count; i++) {
        wd_buffer_printf(context, "%s%s", systems[i]->name, i + 1 < count ? "," : " ");
    }
}

static void declare(char *name, const char *first, const char *second) {
    wd_system_def def = {
        name,      (const char *[]){first, second}, !!first + !!second, name, on_load, on_tick,
        on_destroy};
    assert_ok(wd_graph_declare(graph, &def, &error));
}

static void assert_events(const char *expected) {
    wd_buffer_printf(&events, "%s", "");
    cr_assert_str_eq((char *)events.data, expected);
    events.size = 0;
}

static void load_four(void) {
    declare("fourth", "second", "third");
    declare("unused", NULL, NULL);
    declare("third", NULL, NULL);
    declare("second", "first", NULL);
    declare("first", NULL, NULL);
    assert_ok(wd_graph_load(graph, "fourth", &error));
    assert_events("+first +second +third +fourth ");
}

Test(graph, loading_the_fourth_loads_ticks_and_destroys_all_four_in_order) {
    load_four();
    wd_graph_tick(graph, 0.5);
    assert_events("first second third fourth ");
    destroy_graph();
    assert_events("-fourth -third -second -first ");
}

Test(graph, a_diamond_loads_each_system_once) {
    declare("top", NULL, NULL);
    declare("bottom", "left", "right");
    declare("left", "top", NULL);
    declare("right", "top", NULL);
    assert_ok(wd_graph_load(graph, "bottom", &error));
    wd_graph_tick(graph, 0.5);
    destroy_graph();
    assert_events("+top +left +right +bottom top left right bottom -bottom -right -left -top ");
}

Test(graph, loading_everything_adds_only_what_is_missing) {
    load_four();
    assert_ok(wd_graph_load(graph, "second", &error));
    assert_ok(wd_graph_load(graph, NULL, &error));
    assert_events("+unused ");
    cr_assert_eq(wd_graph_loaded_count(graph), 5);
}

Test(graph, cuts_go_forwards_and_backwards) {
    load_four();
    cr_assert_eq(wd_graph_loaded(graph, 3)->cut, 2);
    wd_graph_each_cut(graph, false, on_cut, &events);
    assert_events("first,third second fourth ");
    wd_graph_each_cut(graph, true, on_cut, &events);
    assert_events("fourth second first,third ");
}

Test(graph, prints_its_dependencies) {
    load_four();
    char text[128] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    wd_graph_print(graph, out);
    cr_assert_eq(fclose(out), 0);
    cr_assert_str_eq(text, "first:\nsecond: first\nthird:\nfourth: second, third\n");
}

static bool offer_events(wd_graph *owner, void *context, void **service, wd_error *failure) {
    (void)context, (void)failure;
    cr_assert_str_eq(wd_graph_service(owner, "first"), "first");
    *service = &events;
    return true;
}

Test(graph, a_loaded_system_is_a_service) {
    declare("first", NULL, NULL);
    wd_system_def def = {"log", (const char *[]){"first"}, 1, .load = offer_events};
    assert_ok(wd_graph_declare(graph, &def, &error));
    cr_assert_null(wd_graph_service(graph, "first"));
    assert_ok(wd_graph_load(graph, "log", &error));
    cr_assert_eq(wd_graph_service(graph, "log"), &events);
    cr_assert_null(wd_graph_service(graph, "unknown"));
}

Test(graph, a_cycle_is_named_and_nothing_loads) {
    declare("fine", NULL, NULL);
    declare("entry", "fine", "hen");
    declare("hen", "egg", NULL);
    declare("egg", "hen", NULL);
    assert_fails(wd_graph_load(graph, "entry", &error), WD_CONFLICT, "hen -> egg -> hen");
    assert_events("");
    assert_ok(wd_graph_load(graph, "fine", &error));
}

Test(graph, an_unknown_dependency_is_named_and_nothing_loads) {
    declare("first", NULL, NULL);
    declare("second", "first", "frist");
    assert_fails(wd_graph_load(graph, NULL, &error), WD_NOT_FOUND, "frist");
    assert_fails(wd_graph_load(graph, "third", &error), WD_NOT_FOUND, "third");
    assert_events("");
}

Test(graph, a_name_is_declared_once) {
    declare("first", NULL, NULL);
    assert_fails(wd_graph_declare(graph, &(wd_system_def){.name = "first"}, &error), WD_CONFLICT,
                 "first");
}

Test(graph, a_failed_load_destroys_only_what_it_loaded) {
    load_four();
    declare("broken", "fourth", "unused");
    assert_fails(wd_graph_load(graph, "broken", &error), WD_REJECTED, "no power");
    assert_events("+unused +broken -unused ");
    cr_assert_eq(wd_graph_loaded_count(graph), 4);
}
