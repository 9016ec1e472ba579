const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function formatCount(count: number): string {
  return whole.format(Math.round(count));
}

function scaled(amount: number, step: number, units: [string, ...string[]]): string {
  let power = 0;
  while (power < units.length - 1 && amount >= step ** (power + 1)) power++;
  return `${rough.format(amount / step ** power)} ${units[power] ?? ""}`;
}

export function formatMicroseconds(microseconds: number): string {
  return scaled(microseconds, 1000, ["µs", "ms", "s"]);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
}

export function clip(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
