import type { DaemonErrorCode, WireError } from "./types.js";

/** The daemon's codes, those of `closing`, and then the client's own. */
export type ErrorCode =
  | DaemonErrorCode
  | "shutdown"
  | "kicked"
  | "reopening"
  | "unreachable"
  | "connection_lost"
  | "bad_response"
  | "closed";

export interface ErrorDetails extends Omit<WireError, "code" | "message"> {
  cause?: unknown;
}

export class WorlddError extends Error {
  override readonly name = "WorlddError";
  readonly code: ErrorCode;
  /** What the game gave with `rejected`. */
  readonly data: unknown;
  /** Which op of a batch failed. */
  readonly index: number | undefined;
  /** Which method failed, if it was sent as a notification. */
  readonly method: string | undefined;
  /** Where a `redirect` points. */
  readonly address: string | undefined;
  /** The limit that was passed, such as "batch_ops". */
  readonly limit: string | undefined;
  /** The kind of thing at fault, such as "component" or "world". */
  readonly kind: string | undefined;
  /** The name of that thing: the wire's `name`, which in JavaScript is the class's. */
  readonly subject: string | undefined;
  /** For an admin: where the game's code failed. */
  readonly file: string | undefined;
  readonly line: number | undefined;
  /** The entity that is missing, or that the game's code failed on. */
  readonly entity: number | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? {} : { cause: details.cause });
    this.code = code;
    this.data = details.data;
    this.index = details.index;
    this.method = details.method;
    this.address = details.address;
    this.limit = details.limit;
    this.kind = details.kind;
    this.subject = details.name;
    this.file = details.file;
    this.line = details.line;
    this.entity = details.entity;
  }
}

export function errorFromWire(map: unknown): WorlddError {
  const { code, message, ...details } = map as { code: ErrorCode; message: string };
  return new WorlddError(code, message, details);
}

export function errorFrom(code: ErrorCode, context: string, cause: unknown): WorlddError {
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new WorlddError(code, `${context}: ${reason}`, { cause });
}

/** Runs the user's callback. What it throws is reported as uncaught, but upsets nothing here. */
export function callBack<Args extends unknown[]>(
  callback: ((...args: Args) => void) | undefined,
  ...args: Args
): void {
  try {
    callback?.(...args);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
