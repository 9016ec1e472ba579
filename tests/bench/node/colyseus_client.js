// The one client on Colyseus's own SDK. It answers each line of its input with a line of JSON: its
// copy for "copy", and else whatever the room says to a message of that name.
import { createInterface } from "node:readline";

import { Client } from "@colyseus/sdk";

const room = await new Client(`http://127.0.0.1:${process.argv[2]}`).create("field", { follow: 0 });

const copy = () =>
  [...room.state.entities].map(([key, shown]) => [Number(key), Object.values(shown.toJSON())]);

const ask = (name) =>
  new Promise((resolve) => {
    const stopListening = room.onMessage(name, (answer) => {
      stopListening();
      resolve(answer);
    });
    room.send(name);
  });

for await (const name of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(name === "copy" ? copy() : await ask(name)));
}
process.exit(0);
