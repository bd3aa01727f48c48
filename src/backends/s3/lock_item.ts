import type { LockContent, LockRecord } from "../engine/mod.ts";
import type { LockInfo } from "../lock_info.ts";
import type { LockTable, TableItem } from "./table.ts";

/**
 * OpenTofu removes a lock item only if its `Info` comes out the same when it decodes and encodes it. So the
 * lease gets an attribute of its own, and the rest is encoded exactly as Go would.
 */
function itemOf(text: string): TableItem {
  const { HoldfastLease: lease, ...info } = JSON.parse(text) as LockInfo & { HoldfastLease: unknown };
  const Info = JSON.stringify({ ...info, Created: info.Created.replace(/\.0+Z$|(\.\d*[1-9])0+Z$/, "$1Z") })
    .replace(/[<>&\u2028\u2029]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return { Info, HoldfastLease: JSON.stringify(lease) };
}

function contentOf({ Info = "", HoldfastLease }: TableItem): LockContent {
  const text = HoldfastLease ? `${Info.slice(0, -1)},"HoldfastLease":${HoldfastLease}}` : Info;
  return { text, tag: JSON.stringify([Info, HoldfastLease]) };
}

function expecting({ tag }: LockContent): TableItem {
  const [Info, HoldfastLease] = JSON.parse(tag) as [string, string | null];
  return { Info, HoldfastLease: HoldfastLease ?? undefined };
}

/** The lock that Terraform and OpenTofu take if `dynamodb_table` is set. */
export function lockItem(table: LockTable, id: string): LockRecord {
  const read = async (): Promise<LockContent | undefined> => {
    const item = await table.get(id);
    return item && contentOf(item);
  };
  return {
    read,
    async write(text: string, over: LockContent | undefined): Promise<LockContent | undefined> {
      const item = itemOf(text);
      const content = contentOf(item);
      const written = await table.put(id, item, over ? expecting(over) : { LockID: undefined });
      return written || (await read())?.tag === content.tag ? content : undefined;
    },
    remove: (content: LockContent): Promise<void> => table.remove(id, expecting(content)),
  };
}
