#include <stdio.h>

#include "support.h"
#include "world/family.h"

WORLD_SUITE(family);

static wd_entity child_of(wd_entity parent, const char *name) {
    wd_entity child = create_empty();
    attach(child, parent, name);
    return child;
}

static wd_entity named(wd_entity parent, const char *name) {
    return wd_family_child_named(world, parent, wd_bytes_of(name));
}

static void assert_children(wd_entity parent, const wd_entity *expected, size_t count) {
    wd_entity found[8];
    cr_assert_eq(wd_entity_children(world, parent, found, WD_COUNT(found)), count);
    for (size_t i = 0; i < count; i++) {
        cr_assert(found[i] == expected[i] && wd_entity_parent(world, found[i]) == parent);
    }
}

/* Returns the last of a line of descendants. */
static wd_entity grow_line(wd_entity from, size_t length) {
    for (size_t i = 0; i < length; i++) {
        from = child_of(from, NULL);
    }
    return from;
}

Test(family, children_are_listed_in_the_order_attached) {
    wd_entity parent = create_empty(), older = create_empty(), younger = child_of(parent, "a");
    attach(older, parent, NULL);
    assert_children(parent, ENTITIES(younger, older));
    cr_assert(named(parent, "a") == younger && named(parent, "b") == 0);
}

Test(family, attaching_leaves_the_earlier_parent) {
    wd_entity first = create_empty(), second = create_empty(), child = child_of(first, "a");
    attach(child, second, "b");
    assert_children(first, NOTHING);
    assert_children(second, ENTITIES(child));
    cr_assert(named(first, "a") == 0 && named(second, "b") == child);
}

Test(family, a_detached_child_outlives_its_parent) {
    wd_entity parent = create_empty(), child = child_of(parent, NULL);
    assert_ok(wd_entity_detach(world, child, &error));
    assert_ok(wd_entity_detach(world, child, &error));
    destroy(parent);
    cr_assert(wd_entity_alive(world, child) && wd_entity_parent(world, child) == 0);
}

Test(family, destruction_cascades_downwards_only) {
    wd_entity root = create_empty(), branch = child_of(root, NULL), other = child_of(root, NULL);
    grow_line(branch, 3);
    grow_line(branch, 2);
    destroy(branch);
    assert_yields(wd_iter_begin(wd_query_create(world)), ENTITIES(root, other));
}

Test(family, a_dead_child_leaves_its_parent_and_frees_its_name) {
    wd_entity parent = create_empty(), first = child_of(parent, NULL);
    wd_entity middle = child_of(parent, "sword"), last = child_of(parent, NULL);
    destroy(middle);
    wd_entity again = child_of(parent, "sword");
    assert_children(parent, ENTITIES(first, last, again));
}

Test(family, a_siblings_name_is_refused_but_a_cousins_is_not) {
    wd_entity parent = create_empty(), uncle = create_empty(), holder = child_of(parent, "sword");
    wd_entity cousin = child_of(uncle, "sword");
    assert_fails(wd_entity_attach(world, cousin, parent, "sword", &error), WD_CONFLICT, "sword");
    cr_assert_eq(wd_entity_parent(world, cousin), uncle);
    attach(holder, parent, "sword");
}

Test(family, a_cycle_is_refused) {
    wd_entity root = create_empty(), leaf = grow_line(root, 3);
    assert_fails(wd_entity_attach(world, root, leaf, NULL, &error), WD_CONFLICT, "");
    assert_fails(wd_entity_attach(world, root, root, NULL, &error), WD_CONFLICT, "");
    cr_assert_eq(wd_entity_parent(world, root), 0);
}

Test(family, both_must_be_alive) {
    wd_entity living = create_empty(), dead = create_empty();
    destroy(dead);
    assert_fails(wd_entity_attach(world, living, dead, NULL, &error), WD_NO_SUCH_ENTITY, "");
    assert_fails(wd_entity_attach(world, dead, living, NULL, &error), WD_NO_SUCH_ENTITY, "");
}

Test(family, a_link_cannot_be_written_as_a_value) {
    wd_entity entity = create_empty();
    cr_assert_not(try_set(entity, {WD_PARENT, &(wd_parent){.entity = entity}}));
    cr_assert_eq(wd_entity_parent(world, entity), 0);
}

Test(family, undo_puts_children_back_in_order_and_by_name) {
    wd_entity parent = create_empty(), a = child_of(parent, "a"), b = child_of(parent, "b");
    wd_entity c = child_of(parent, "c");
    wd_world_begin(world);
    attach(a, c, "moved");
    destroy(b);
    child_of(parent, "b");
    destroy(parent);
    wd_world_undo(world);
    assert_children(parent, ENTITIES(a, b, c));
    cr_assert(named(parent, "b") == b && named(c, "moved") == 0);
}

Test(family, a_queued_newborn_dies_with_a_parent_that_died_first) {
    wd_entity parent = create_empty(), adult = create_empty();
    wd_iter *iter = wd_iter_begin(query_of(health));
    destroy(parent);
    wd_entity newborn = create_empty();
    assert_ok(wd_family_attach(world, newborn, parent, (wd_bytes){0}, WD_CHILD_NEWBORN, &error));
    attach(adult, parent, NULL);
    assert_ok(wd_iter_end(iter, &error));
    cr_assert(!wd_entity_alive(world, newborn) && wd_entity_alive(world, adult));
}

Test(family, may_be_a_hundred_thousand_wide) {
    enum { WIDTH = 100000 };
    static wd_entity children[WIDTH], listed[WIDTH];
    wd_entity parent = create_empty();
    char name[16];
    for (size_t i = 0; i < WIDTH; i++) {
        (void)snprintf(name, sizeof name, "n%zu", i);
        children[i] = child_of(parent, name);
    }
    for (size_t i = 0; i < WIDTH; i += 2) {
        destroy(children[i]);
    }
    cr_assert_eq(wd_entity_children(world, parent, listed, WIDTH), WIDTH / 2);
    for (size_t i = 0; i < WIDTH / 2; i++) {
        check(listed[i] == children[2 * i + 1]);
    }
    cr_assert_eq(named(parent, "n77777"), children[77777]);
    destroy(parent);
    cr_assert_eq(wd_world_entity_count(world), 0);
}

Test(family, may_be_as_deep_as_the_limit_and_no_deeper) {
    wd_entity root = create_empty(), leaf = grow_line(root, 1024), extra = create_empty();
    cr_assert_eq(wd_family_depth(world, leaf), 1024);
    assert_fails(wd_entity_attach(world, extra, leaf, NULL, &error), WD_TOO_LARGE, "family_depth");
    destroy(root);
    cr_assert_eq(wd_world_entity_count(world), 1);
}

Test(family, the_limit_counts_the_descendants_that_a_child_brings) {
    replace_world((wd_world_def){.limits.family_depth = 5});
    wd_entity leaf = grow_line(create_empty(), 2), graft = create_empty();
    wd_entity tip = grow_line(graft, 3);
    assert_fails(wd_entity_attach(world, graft, leaf, NULL, &error), WD_TOO_LARGE, "family_depth");
    destroy(tip);
    attach(graft, leaf, NULL);
}
