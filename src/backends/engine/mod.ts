/** What a backend needs of the engine. object_backend.ts gives the overview. */
export type { StateClients, StateLocation } from "./location.ts";
export { type LockContent, lockObject, type LockRecord } from "./lock_record.ts";
export { deleteState, objectBackend } from "./object_backend.ts";
export type { StateDigest } from "./state_object.ts";
