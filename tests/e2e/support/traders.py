"""Clients that trade in many worlds through any fault, and note what they are told."""

import asyncio
import collections
import contextlib
import itertools
import random
import threading

import msgpack

from .client import WireError, pack_request

PURSE = 1000

MARKET = (
    """
    local wd = require "worldd"
    wd.settings { tick_rate = 10 }
    wd.register("Books", { trades = "i32", gold = "i32" })
    wd.register("Trade", { serial = "i32", key = "string" })
    wd.register("Delivery", "string")
    wd.on_create(function(world) world:create({ Books = { gold = %d } }) end)
    wd.command("trade", { args = { key = "string", to = "string", gold = "i32" },
      run = function(world, args)
        local books = world:ref(1, "Books")
        books.trades = books.trades + 1
        local serial = books.trades
        if args.to ~= "" then
          books.gold = books.gold - args.gold
          world:post(args.to, "deliver", { key = args.key, gold = args.gold })
        end
        world:create({ Trade = { serial = serial, key = args.key } })
        return serial
      end })
    wd.command("deliver", { args = { key = "string", gold = "i32" },
      roles = { "world" },
      run = function(world, args)
        local books = world:ref(1, "Books")
        books.gold = books.gold + args.gold
        world:create({ Delivery = args.key })
      end })
"""
    % PURSE
)

Receipt = collections.namedtuple("Receipt", "key serial to server")
LOST = (OSError, asyncio.TimeoutError)


class Line:
    """One connection, on which many requests may be open."""

    def __init__(self, server, reader, writer):
        self.server, self._writer = server, writer
        self._ids, self._open = itertools.count(), {}
        self._reading = asyncio.create_task(self._read(reader))

    def ask(self, method, *args):
        if self._reading.done():
            raise ConnectionError
        request = next(self._ids)
        self._writer.write(pack_request(request, method, *args))
        self._open[request] = asyncio.get_running_loop().create_future()
        return self._open[request]

    def close(self):
        self._writer.close()

    async def _read(self, reader):
        messages = msgpack.Unpacker()
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                messages.feed(data)
                for kind, *reply in messages:
                    if kind == 1 and not self._open[reply[0]].done():
                        self._open.pop(reply[0]).set_result(reply[1:])
        for waiting in self._open.values():
            if not waiting.done():
                waiting.set_result(
                    [{"code": "storage_error", "message": "closed"}, None]
                )


async def result_of(asked, patience_seconds=None):
    error, result = await asyncio.wait_for(asked, patience_seconds)
    if error and error["code"] in ("storage_error", "overloaded"):
        raise ConnectionError
    if error:
        raise WireError(error)
    return result


class Traders:
    """Each world has a hasty trader, who leaves a silent node, and a loyal one, who
    stays and asks on. So a node that wakes has clients while its successor does."""

    def __init__(self, nodes, worlds, seed):
        self.receipts = {world: [] for world in worlds}
        self.stale = []  # answers from a node, to requests sent after its successor's
        self.late_requests = 0  # that could have got such an answer
        self._nodes, self._worlds, self._seed = nodes, worlds, seed
        self._newest_epoch = dict.fromkeys(worlds, 0)
        self._failure, self._ending, self._abandoned = None, False, False
        self._thread = threading.Thread(target=asyncio.run, args=[self._run()])
        self._thread.start()

    def check(self):
        if self._failure:
            raise self._failure

    def finish(self):
        """True once every trade that was begun has been acknowledged."""
        self._ending = True
        self.check()
        return not self._thread.is_alive()

    def close(self):
        self._abandoned = True
        self._thread.join()

    async def _run(self):
        work = asyncio.gather(
            *(self._trade(w, name) for w in self._worlds for name in ("hasty", "loyal"))
        )
        while not (work.done() or self._abandoned):
            await asyncio.sleep(0.05)
        self._failure = work.exception() if work.done() else None

    async def _join(self, world, name, dice):
        server = dice.choice(self._nodes).server
        for _ in range(8):
            line = Line(server, *await asyncio.open_connection(*server.split(":")))
            try:
                joined = await result_of(line.ask("join", world, {"identity": name}), 2)
            except (WireError, *LOST) as refusal:
                line.close()
                if getattr(refusal, "code", None) != "redirect":
                    raise
                server = refusal.fields["address"]
                continue
            line.epoch = joined["epoch"]
            self._newest_epoch[world] = max(self._newest_epoch[world], line.epoch)
            return line
        raise ConnectionError

    def _ask(self, world, line, *request):
        asked = line.ask(*request)

        def note(_):
            if not asked.cancelled() and not asked.result()[0]:
                self.stale.append((world, line.server, request))

        if line.epoch < self._newest_epoch[world]:
            self.late_requests += 1
            asked.add_done_callback(note)
        return asked

    async def _settle(self, world, line, name, deal):
        asked = self._ask(world, line, "call", "trade", deal, {"key": deal["key"]})
        while name == "loyal" and not self._abandoned:
            if (await asyncio.wait([asked], timeout=0.3))[0]:
                break
            self._ask(world, line, "ping")
        return await result_of(asked, 1.5)

    async def _trade(self, world, name):
        dice = random.Random(f"{self._seed} {world} {name}")
        line = None
        for number in itertools.count():
            await asyncio.sleep(dice.uniform(0, 0.4))
            if self._ending:
                return line and line.close()
            to = dice.choice(self._worlds) if dice.random() < 0.2 else ""
            deal = {"key": f"{world}-{name}-{number}", "to": to, "gold": number % 7 + 1}
            while True:
                # Cancelling is not enough: wait_for may swallow it.
                if self._abandoned:
                    return
                try:
                    line = line or await self._join(world, name, dice)
                    serial = await self._settle(world, line, name, deal)
                    break
                except LOST:
                    line = line and line.close()
                    await asyncio.sleep(dice.uniform(0.1, 0.4))
            self.receipts[world].append(Receipt(deal["key"], serial, to, line.server))
