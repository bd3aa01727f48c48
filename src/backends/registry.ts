import { warmUpTls } from "../platform/mod.ts";
import type { BackendType } from "./backend.ts";
import { localBackendType } from "./local/workspaces.ts";

/** Undefined for a type that holdfast does not have. A remote one is loaded only when it is asked for. */
export async function loadBackendType(name: string): Promise<BackendType | undefined> {
  if (name === "local") return localBackendType();
  warmUpTls();
  switch (name) {
    case "s3":
      return (await import("./s3/backend_type.ts")).s3BackendType();
    case "azurerm":
      return (await import("./azurerm/backend_type.ts")).azurermBackendType();
    case "gcs":
      return (await import("./gcs/backend_type.ts")).gcsBackendType();
    case "http":
      return (await import("./http/workspaces.ts")).httpBackendType();
    case "pg":
      return (await import("./pg/workspaces.ts")).pgBackendType();
    case "kubernetes":
      return (await import("./kubernetes/workspaces.ts")).kubernetesBackendType();
    default:
      return undefined;
  }
}
