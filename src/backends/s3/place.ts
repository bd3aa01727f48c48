import type { Retry } from "../remote/patience.ts";
import type { Timing } from "../remote/timing.ts";
import { conclusive, type Connection } from "./connection.ts";
import { itemSlot, type LockSlot, objectSlot } from "./lock_slots.ts";
import { Objects } from "./objects.ts";
import { Segments } from "./segments.ts";
import type { StoreSettings } from "./settings.ts";
import { type DigestTiming, StateObject } from "./state_object.ts";
import { Table } from "./table.ts";

export type S3Timing = Timing & DigestTiming;

/** One workspace of one backend block. */
export interface Place {
  readonly connection: Connection;
  readonly settings: StoreSettings;
  /** Of the workspace's state. */
  readonly key: string;
  readonly location: string;
  /** The location with the endpoint. */
  readonly identity: string;
  /** For a journal that the bucket does not take. */
  readonly localJournalPath: string;
  readonly maxRetries: number;
  readonly timing: S3Timing;
}

/** The objects and items of a workspace. */
export interface Parts {
  readonly objects: Objects;
  readonly state: StateObject;
  readonly segments: Segments;
  readonly archivePrefix: string;
  readonly slots: readonly LockSlot[];
  /** The block asks for no locking, so the slot is one that only holdfast knows. */
  readonly privateLock: boolean;
}

export function partsOf({ connection, settings, key, timing }: Place, retry: Retry): Parts {
  const objects = new Objects(connection, settings.bucket, conclusive(retry));
  const table = settings.table === undefined
    ? undefined
    : new Table(connection, settings.table, conclusive(retry));
  const path = `${settings.bucket.name}/${key}`;
  const own = `${key}.holdfast/`;
  const shared = [
    ...settings.useLockfile ? [objectSlot(objects, `${key}.tflock`, settings.lockTags)] : [],
    ...table ? [itemSlot(table, path)] : [],
  ];
  const digests = table && { table, id: `${path}-md5` };
  return {
    objects,
    state: new StateObject({ objects, key, tags: settings.stateTags, digests, timing }),
    segments: new Segments(objects, `${own}runs/`),
    archivePrefix: `${own}archive/`,
    // Without any lock, a mere plan would take a running apply's journal for that of a crashed run.
    slots: shared.length > 0 ? shared : [objectSlot(objects, `${own}lock`, settings.lockTags)],
    privateLock: shared.length === 0,
  };
}
