import { formatInstance, formatModule, type InstanceAddress } from "../../addresses/mod.ts";
import type { Json } from "../../values/mod.ts";

/** One line of `-json` output, in the machine-readable UI format of Terraform and OpenTofu. */
export interface UiEvent {
  readonly type: string;
  readonly message: string;
  /** Default: `info`. */
  readonly level?: "warn" | "error";
  readonly fields?: Readonly<Record<string, Json>>;
}

export function resourceJson(address: InstanceAddress): Json {
  return {
    addr: formatInstance(address),
    module: formatModule(address.module),
    resource: formatInstance({ ...address, module: [] }),
    implied_provider: address.type.split("_")[0]!,
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}
