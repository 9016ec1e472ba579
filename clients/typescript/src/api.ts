// All that is public, but for each platform's `connect`.

export type { Client, ClientOptions, ClientState } from "./client.js";
export type { Change, LeaveReason } from "./copy.js";
export { type ErrorCode, WorlddError } from "./errors.js";
export { Interpolation, type InterpolationOptions } from "./interpolation.js";
export { Prediction, type PredictionOptions } from "./prediction.js";
export { newKey } from "./requests.js";
export type { SubscribeOptions, Subscription } from "./subscription.js";
export * from "./types.js";
