import type { BatchedTypes } from "../service.ts";
import { LOOKUPS } from "./lookups.ts";

export const EC2_TYPES: BatchedTypes = {
  reads: new Set(LOOKUPS.flatMap((lookup) => Object.keys(lookup.refreshes))),
  changes: new Set(),
};
