// The page's address holds the world, tab and query, so that a view can be reloaded or shared.

type Part = "world" | "tab" | "query";

export function readAddress(part: Part): string | null {
  return new URLSearchParams(location.hash.slice(1)).get(part);
}

export function writeAddress(part: Part, value: string): void {
  const parts = new URLSearchParams(location.hash.slice(1));
  if (value) parts.set(part, value);
  else parts.delete(part);
  history.replaceState(null, "", `#${parts.toString()}`);
}

export function openWorld(world: string): void {
  if (world !== (readAddress("world") ?? "main")) writeAddress("query", "");
  writeAddress("world", world);
  location.reload();
}
