import type { ChangeHint } from "../../../gateway/mod.ts";
import { type ChangeCall, onlyDeletes } from "./change_batch.ts";
import { normalName, spellingsOf } from "./names.ts";

/** A change that the apply has released, so its call will come soon. Other changes to its name wait for it. */
export interface Partner {
  /** The name as `normalName` spells it. It may be relative to the zone. */
  readonly spelling: string;
  readonly deletes: boolean;
  readonly type: string;
  readonly setIdentifier: string;
  /** `due` again after an error, since the provider may repeat its call. */
  stage: "due" | "arrived" | "applied";
}

/** The released changes of one zone, by name. */
export class Partners {
  readonly #byKey = new Map<string, Partner>();
  readonly #bySpelling = new Map<string, Set<Partner>>();

  add({ key, action, before, after }: ChangeHint): void {
    const { name, type, set_identifier: setIdentifier } = after ?? before ?? {};
    if (typeof name !== "string" || typeof type !== "string") return;
    const known = this.#byKey.get(key);
    if (known !== undefined && known.stage !== "due") return;
    this.remove(key);
    const partner: Partner = {
      spelling: normalName(name),
      deletes: action === "delete",
      type: type.toUpperCase(),
      setIdentifier: typeof setIdentifier === "string" ? setIdentifier : "",
      stage: "due",
    };
    this.#byKey.set(key, partner);
    const others = this.#bySpelling.get(partner.spelling) ?? new Set();
    this.#bySpelling.set(partner.spelling, others.add(partner));
  }

  remove(key: string): void {
    const partner = this.#byKey.get(key);
    if (partner === undefined) return;
    this.#byKey.delete(key);
    this.#bySpelling.get(partner.spelling)?.delete(partner);
  }

  of(name: string, zoneName: string | undefined): Partner[] {
    return spellingsOf(name, zoneName).flatMap((spelling) => [...this.#bySpelling.get(spelling) ?? []]);
  }

  /** Marks the change that this call carries out as arrived. */
  claim(call: ChangeCall, zoneName: string | undefined): Partner | undefined {
    const deletes = onlyDeletes(call);
    const change = call.changes.findLast(({ action }) => deletes || action !== "DELETE")!;
    const partner = this.of(call.name, zoneName).find((candidate) =>
      candidate.stage === "due" && candidate.deletes === deletes && candidate.type === change.type &&
      candidate.setIdentifier === change.setIdentifier
    );
    if (partner !== undefined) partner.stage = "arrived";
    return partner;
  }
}
