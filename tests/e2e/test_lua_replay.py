"""A state in self:wait goes on from where it was, and does nothing twice."""

import json

import pytest

SCHEMA = """
    wd.register("Gold", "u32")
    wd.define_type("Slot", { item = "string", n = "u8" })
    wd.register("Bag", { slots = "Slot[]", notes = "any" })
    local function pay(world, self, gold)
      local purse = world:ref(self.entity, "Gold")
      purse.value = purse.value + gold
    end
"""


def source(body):
    state = f"A = function(world, self)\n{body}\nend"
    return SCHEMA + f'wd.machine("M", {{ start = "A", states = {{ {state} }} }})'


def begin(game):
    values = {"Gold": 0, "Bag": {}, "Position": {}, "@machine": {"name": "M"}}
    return game.create(values)


def imported(game, play):
    exported = game.daemon.ctl("export").stdout
    other = play(files={"world.lua": (game.daemon.game / "world.lua").read_text()})
    other.daemon.ctl("import", "-", stdin=exported)
    game.daemon, game.client = other.daemon, other.daemon.connect()


REOPENINGS = {
    "reload": lambda game, _: game.reload(),
    "restart": lambda game, _: game.restart(),
    "crash": lambda game, _: game.restart(crash=True),
    "import": imported,
}

PAYS = """
    pay(world, self, 100)
    print "paid"
    self:wait { seconds = 1 }
    pay(world, self, 1)
"""


@pytest.mark.parametrize("reopen", REOPENINGS)
def test_it_pays_once_and_the_wait_goes_on(play, reopen):
    game = play(source(PAYS))
    entity = begin(game)
    for _ in range(2):
        game.step(5)
        REOPENINGS[reopen](game, play)
    assert game.value(entity, "Gold") == 100
    logged = game.daemon.log.count("paid")
    game.step()
    assert game.get(entity).keys() == {"Gold", "Bag", "Position"}
    assert game.value(entity, "Gold") == 101
    assert game.daemon.log.count("paid") == logged


def test_a_wait_of_format_1_has_no_record_and_starts_over(play):
    code = source("note(self.resumed, self.message) self:wait { ticks = 50 }")
    game, other = play(code), play(code)
    begin(game)
    game.step()
    records = [
        json.loads(line) for line in game.daemon.ctl("export").stdout.splitlines()
    ]
    (wait,) = [record for record in records if record["kind"] == "wait"]
    del wait["record"], wait["woken_by"]
    wait["payload"] = "knock"
    other.daemon.ctl("import", "-", stdin="\n".join(map(json.dumps, records)))
    other.client = other.daemon.connect()
    other.step()
    assert other.trail() == ["true knock"]


def test_a_fork_goes_on_too(play):
    game = play(source(PAYS))
    entity = begin(game)
    game.step(5)
    game.fork("copy")
    copy = game.daemon.connect()
    copy.join("copy")
    copy.step(6)
    assert copy.get(entity)["Gold"] == 101


STORIES = {
    "every way to read and write": """
        local seen = {}
        for round = 1, 4 do
          local made = world:create { Health = { value = math.random(100) } }
          local position = world:ref(self.entity, "Position")
          local bag = world:ref(self.entity, "Bag")
          position.x = position.x + 0.1
          table.insert(bag.slots, { item = "a" .. made, n = 9 - round })
          table.sort(bag.slots, function(a, b) return a.n < b.n end)
          bag.notes = bag.notes or {}
          bag.notes["k" .. round] = { world.time, os.clock(), world:random() }
          for key, value in pairs(bag.notes) do seen[#seen + 1] = key .. value[1] end
          for _, slot in ipairs(bag.slots) do
            seen[#seen + 1] = slot.item .. #bag.slots
          end
          world:each({ all = { "Health" } }, function(inner, entity, health)
            health.value = health.value + inner:count {}
            seen[#seen + 1] = entity .. ":" .. health.value
          end)
          seen[#seen + 1] = select(2, pcall(world.get, world, 999)):match "999"
          seen[#seen + 1] = tostring(pcall(world.each, world, {}, error))
          local page = world:query { all = { "Health" } }
          seen[#seen + 1] = wd.json.encode { position, page.rows }
          world:send(self.entity, "Go", position.x, { seconds = 0.2 })
          seen[#seen + 1] = self:wait { message = "Go" }
        end
        world:set(self.entity, { Notes = seen })
    """,
    "a loop that never ends": """
        pay(world, self, 100)
        local route, trail = { { x = 1 }, { x = 2 }, { x = 3 } }, {}
        local dice, sum, turns = wd.random(1), 1ULL, 0
        local function turn() turns = turns + 1 return turns end
        local function walk(to)
          local position = world:ref(self.entity, "Position")
          local before = world:get(self.entity)
          position.x = to.x
          self:wait { ticks = 1 }
          return before.Gold
        end
        while true do
          for i, point in ipairs(route) do
            trail[i] = { walk(point), dice(9) }
            self.vars.turn, sum = turn(), sum * 31 + 7
            pay(world, self, trail[1][2] + turns + tonumber(sum % 5))
          end
        end
    """,
    "waits on one line, and iterators": """
        local function doze(...) self:wait { ticks = 1, ... } end
        local function tip(gold) pay(world, self, gold) end
        local numbers = ""
        for i = 1, 60 do numbers = numbers .. " " .. i end
        local feed = coroutine.wrap(function()
          for i = 1, 20 do coroutine.yield(i) end
        end)
        for i in feed do pay(world, self, i) doze() end
        feed = nil
        for word in numbers:gmatch "%d+" do pay(world, self, word) doze() end
        while true do doze() tip(1) doze() tip(50) doze() end
    """,
    "one long loop after another": """
        for _, gold in ipairs { 1, 1000 } do
          for i = 1, 150 do pay(world, self, gold * i) self:wait { ticks = 1 } end
          for i = 1, 20 do self:wait { ticks = 1 } pay(world, self, i) end
        end
    """,
}


@pytest.mark.parametrize("story", STORIES)
def test_reloads_change_nothing(play, story):
    limits = {"machine_record_bytes": 12_000}
    calm, shaken = [
        play(source(STORIES[story]), "--seed", "1", limits=limits) for _ in range(2)
    ]
    for game in calm, shaken:
        entity = begin(game)
    for ticks in [1] * 12 + [7, 50, 1, 100, 33, 150, 500, 1]:
        for game in calm, shaken:
            game.step(ticks)
        shaken.reload()
        assert shaken.failures() == []
        assert shaken.query({})["rows"] == calm.query({})["rows"]
    assert shaken.stats()["script_errors"] == 0 == calm.stats()["script_errors"]
    assert calm.value(entity, "Gold") > 1000 or len(calm.value(entity, "Notes")) > 40


def test_a_ref_is_recorded_in_the_middle_of_being_encoded(play):
    body = """
        local position = world:ref(self.entity, "Position")
        local text = wd.json.encode { "first", { "a", "b" }, position, "last" }
        self:wait { ticks = 1 }
        note(text)
    """
    game = play(source(body))
    begin(game)
    game.step(2)
    assert game.trail() == ['["first",["a","b"],{"x":0,"y":0},"last"]']


def test_new_code_may_change_values_locals_and_what_comes_later(play):
    body = """
        pay(world, self, 100)
        for i = 1, 200 do self:wait { ticks = 1 } pay(world, self, 1) end
    """
    game = play(source(body))
    entity = begin(game)
    game.step(101)
    changed = "\nlocal extra = 7\n" + body.replace("100", "5").replace("200", "150")
    game.edit(source(changed + "pay(world, self, extra)"))
    game.reload()
    game.step(100)
    assert game.value(entity, "Gold") == 100 + 150 + 7


MOVED = "self:wait { seconds = 1 } pay(world, self, 100) note(self.resumed)"


@pytest.mark.parametrize(
    "changed",
    [
        MOVED,
        'world:emit "new"' + PAYS,
        "pcall(world.emit, world, 'new')" + PAYS,
        "pay(world, self, 100)",
        "error 'bug'",
    ],
)
def test_code_that_takes_another_path_is_kept_until_it_is_put_back(play, changed):
    game = play(source(PAYS))
    entity = begin(game)
    game.step()
    game.edit(source(changed))
    game.reload()
    game.step(30)
    (failure,) = game.failures()
    assert [failure[key] for key in ("kind", "name", "entity")] == [
        "machine",
        "M",
        entity,
    ]
    assert "world.lua:" in failure["error"] and "the state A" in failure["error"]
    assert game.value(entity, "Gold") == 100
    game.edit(source(PAYS))
    game.restart()
    game.step()
    assert (game.value(entity, "Gold"), game.failures()) == (101, [])


def test_a_retry_starts_the_state_over(play):
    game = play(source(PAYS))
    entity = begin(game)
    game.step()
    game.edit(source(MOVED))
    game.reload()
    game.step(10)
    assert game.retry_failures("all") == 1
    game.step(11)
    assert (game.value(entity, "Gold"), game.trail()) == (200, ["true"])


def test_a_step_that_failed_is_tried_again_with_its_message(play):
    body = 'pay(world, self, 100) pay(world, self, self:wait({ message = "Tip" }).%s)'
    game = play(source(body % "glod"))
    entity = begin(game)
    game.send(entity, "Tip", {"gold": 5})
    game.step(2)
    game.edit(source(body % "gold"))
    game.restart()
    game.step()
    assert game.value(entity, "Gold") == 105


def test_a_world_from_elsewhere_cannot_pay_again(play):
    kept = 'wd.system("s", { load = function(world) Kept = world end })'
    game = play(source("pay(Kept, self, 100) self:wait { ticks = 2 }") + kept)
    entity = begin(game)
    game.step()
    game.reload()
    game.step(3)
    assert game.value(entity, "Gold") == 100
    assert [failure["kind"] for failure in game.failures()] == ["machine"]


def test_only_a_state_that_can_reach_a_wait_is_recorded(play):
    game = play(
        """
        local helpers = { doze = function(self) self:wait { ticks = 1 } end }
        local function check(world) note(rawequal(world, Real)) end
        wd.system("s", { load = function(world) Real = world end })
        wd.machine("M", { start = "A", states = {
          A = function(world, self) check(world) return "B" end,
          B = function(world, self) check(world) helpers.doze(self) end,
        } })
        """
    )
    game.create({"@machine": {"name": "M"}})
    game.step()
    assert game.trail() == ["true", "false"]
