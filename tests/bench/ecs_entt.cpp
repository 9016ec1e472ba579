// The ECS workloads on EnTT. Storages are looked up once, outside the loops, which is its best.
#include <entt/entity/registry.hpp>
#include <utility>
#include <vector>

#include "ecs_workload.h"

namespace {

struct Position : vec2 {};
struct Velocity : vec2 {};
struct Health {
    float value;
};
template <unsigned> struct Tag {};

entt::registry registry;
auto &places = registry.storage<Position>();
auto &speeds = registry.storage<Velocity>();
std::vector<entt::entity> entities(ENTITIES);
std::vector<Position> positions(ENTITIES);
std::vector<Velocity> velocities(ENTITIES);

void create_each() {
    for (size_t i = 0; i < ENTITIES; i++) {
        entities[i] = registry.create();
        places.emplace(entities[i], positions[i]);
        speeds.emplace(entities[i], velocities[i]);
    }
}

template <unsigned... tag> void give_tags(std::integer_sequence<unsigned, tag...>) {
    for (size_t i = 0; i < ENTITIES; i++) {
        ((has_tag(i, tag) ? (void)registry.emplace<Tag<tag>>(entities[i]) : (void)0), ...);
    }
}

void create_tagged() {
    create_each();
    give_tags(std::make_integer_sequence<unsigned, 8>());
}

std::vector<entt::entity> shuffle() {
    const uint32_t *order = random_order();
    std::vector<entt::entity> shuffled(ENTITIES);
    for (size_t i = 0; i < ENTITIES; i++) {
        shuffled[i] = entities[order[i]];
    }
    return shuffled;
}

double checked(double figure, int moves = 0, bool filtered = false) {
    REQUIRE(places.size() == ENTITIES && speeds.size() == ENTITIES);
    for (size_t i = 0; i < ENTITIES; i++) {
        REQUIRE(has_moved(&places.get(entities[i]), i, !filtered || passes_filter(i) ? moves : 0));
    }
    return figure;
}

template <typename Work> double timed(int passes, Work work) {
    double start_ns = cpu_ns();
    for (int pass = 1; pass <= passes; pass++) {
        work(pass);
    }
    return ns_each(start_ns, passes);
}

double create() {
    return checked(timed(1, [](int) { create_each(); }));
}

double create_bulk() {
    return checked(timed(1, [](int) {
        registry.create(entities.begin(), entities.end());
        places.insert(entities.begin(), entities.end(), positions.begin());
        speeds.insert(entities.begin(), entities.end(), velocities.begin());
    }));
}

const auto advance = [](Position &place, const Velocity &speed) {
    place.x += speed.x * DT;
    place.y += speed.y * DT;
};

double move() {
    auto group = registry.group<Position, Velocity>();
    create_each();
    return checked(timed(MOVES, [&](int) { group.each(advance); }), MOVES);
}

double move_filtered() {
    create_tagged();
    auto view = registry.view<Position, Velocity, Tag<0>, Tag<1>>(entt::exclude<Tag<4>>);
    auto &one = registry.storage<Tag<2>>();
    auto &other = registry.storage<Tag<3>>();
    auto move_some = [&](entt::entity entity, Position &place, const Velocity &speed) {
        if (one.contains(entity) || other.contains(entity)) {
            advance(place, speed);
        }
    };
    return checked(timed(MOVES, [&](int) { view.each(move_some); }), MOVES, true);
}

template <typename Toggled> double toggle() {
    create_each();
    auto &storage = registry.storage<Toggled>();
    return checked(timed(ROUNDS, [&](int) {
        for (entt::entity entity : entities) {
            storage.emplace(entity);
        }
        REQUIRE(storage.size() == ENTITIES);
        for (entt::entity entity : entities) {
            storage.erase(entity);
        }
        REQUIRE(storage.empty());
    }));
}

double get() {
    create_each();
    auto shuffled = shuffle();
    double sum = 0;
    double figure = timed(ROUNDS, [&](int) {
        for (entt::entity entity : shuffled) {
            sum += places.get(entity).x;
        }
    });
    REQUIRE(sum == sum_of_x() * int{ROUNDS});
    return figure;
}

double destroy() {
    create_each();
    auto shuffled = shuffle();
    double figure = timed(1, [&](int) {
        for (entt::entity entity : shuffled) {
            registry.destroy(entity);
        }
    });
    REQUIRE(places.empty() && speeds.empty());
    return figure;
}

// EnTT has no cache of its own, so this is a plain queue of one type's values.
double cache_set() {
    create_each();
    std::vector<std::pair<entt::entity, Position>> queue;
    double figure = timed(ROUNDS, [&](int round) {
        for (size_t i = 0; i < ENTITIES; i++) {
            queue.emplace_back(entities[i], Position{position_after(i, round)});
        }
        for (const auto &[entity, place] : queue) {
            if (places.contains(entity)) {
                places.get(entity) = place;
            } else if (registry.valid(entity)) {
                places.emplace(entity, place);
            }
        }
        queue.clear();
    });
    return checked(figure, ROUNDS);
}

double memory() {
    double before = resident_bytes_each();
    create_tagged();
    return checked(resident_bytes_each() - before);
}

} // namespace

int main(int argc, char **argv) {
    for (size_t i = 0; i < ENTITIES; i++) {
        positions[i] = {position_after(i, 0)};
        velocities[i] = {velocity_of(i)};
    }
    const workload workloads[] = {
        {"create", create},
        {"create_bulk", create_bulk},
        {"move", move},
        {"move_filtered", move_filtered},
        {"toggle_tag", toggle<Tag<0>>},
        {"toggle_component", toggle<Health>},
        {"get", get},
        {"get_many", get}, // it has no call for a list

        {"destroy", destroy},
        {"cache_set", cache_set},
        {"memory", memory},
    };
    return run_workload(workloads, std::size(workloads), argc, argv);
}
