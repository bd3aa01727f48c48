/** What a run tells a gateway about its steps, so that the gateway can merge their API calls. */

export type PlainValue = null | boolean | number | string | readonly PlainValue[] | Attributes;

/** An object's attributes, as in the state's JSON. A value that is not known yet is null. */
export interface Attributes {
  readonly [name: string]: PlainValue;
}

/** An object that the run is about to read. */
export interface ObjectHint {
  readonly type: string;
  readonly attributes: Attributes;
}

/** One provider call that changes one object. A replacement is two: a delete and a create. */
export interface ChangeHint {
  /** Unique in the run, and the same in every hint about this change. */
  readonly key: string;
  readonly type: string;
  readonly action: "create" | "update" | "delete";
  /** Null for a create. */
  readonly before: Attributes | null;
  /** Null for a delete. */
  readonly after: Attributes | null;
}
