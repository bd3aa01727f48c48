/** The interface between a run and a gateway. Each cloud that has a gateway implements it in its own folder. */
export type * from "./gateway.ts";
export type * from "./hints.ts";
export type * from "./recording.ts";
