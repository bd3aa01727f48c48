import type { Attributes, ChangeHint } from "../../../gateway/mod.ts";
import type { BatchedTypes } from "../service.ts";

export const RECORD_TYPE: string = "aws_route53_record";

export const ROUTE53_TYPES: BatchedTypes = {
  reads: new Set([RECORD_TYPE]),
  changes: new Set([RECORD_TYPE]),
};

/** Whether a record is replaced by one that cannot stand beside it: a CNAME and another type, of one name. */
export function isRecordSwap(type: string, before: Attributes, after: Attributes): boolean {
  return type === RECORD_TYPE && before.zone_id === after.zone_id && before.name === after.name &&
    typeof after.type === "string" && (before.type === "CNAME") !== (after.type === "CNAME");
}

/** A name may be written in full or relative to its zone, so only its first label is sure to be the same. */
function firstLabel({ before, after }: ChangeHint): string | undefined {
  const name = (after ?? before)?.name;
  return typeof name === "string" ? /^[\w*-]+(?=\.|$)/.exec(name)?.[0].toLowerCase() : undefined;
}

/** Puts the changes that may concern one name in one group. */
export function groupByName(planned: readonly ChangeHint[]): (change: ChangeHint) => string {
  // A name that is unknown, blank or escaped could be any of the others.
  const canTell = planned.every((change) => firstLabel(change) !== undefined);
  return (change) => canTell && firstLabel(change) || "";
}
