/** Enforces `lifecycle.prevent_destroy`. */
import type { Resource } from "../config/mod.ts";
import { fail } from "../diagnostics/mod.ts";

export function refuseIfProtected(resource: Resource | undefined, name: string): void {
  if (!resource?.preventDestroy) return;
  fail(
    "Instance cannot be destroyed",
    `The plan would destroy ${name}, which has lifecycle.prevent_destroy. Turn that off, or leave the ` +
      "resource out with -target or -exclude.",
    resource.range,
  );
}
