import { EC2_TYPES } from "./ec2/resource_types.ts";
import { ROUTE53_TYPES } from "./route53/resource_types.ts";
import type { BatchedTypes, CreateService, PlainRequest } from "./service.ts";

/** As in the provider's `endpoints` block, and in a signature's scope. */
export type ApiName = "ec2" | "route53";

/** What the gateway knows of an AWS service before it has loaded the code that batches it. */
export interface Api {
  readonly name: ApiName;
  /** As in `AWS_ENDPOINT_URL_*` and the shared config file. */
  readonly id: string;
  /** A global service has one endpoint and one rate limit for all regions of a partition. */
  readonly global: boolean;
  readonly types: BatchedTypes;
  /** Matches every path of the service. */
  readonly paths: RegExp;
  isRead(request: PlainRequest): boolean;
  /** The body of an error, around its `Error` element. */
  errorBody(error: string): string;
  load(): Promise<CreateService>;
}

export const APIS: readonly Api[] = [{
  name: "ec2",
  id: "ec2",
  global: false,
  types: EC2_TYPES,
  paths: /^\/$/,
  isRead: ({ body, query }) =>
    /^(Describe|Get|List|Search)[A-Z]/.test(new URLSearchParams(body || query).get("Action") ?? ""),
  errorBody: (error) => `<Response><Errors>${error}</Errors></Response>`,
  load: async () => (await import("./ec2/service.ts")).createEc2Service,
}, {
  name: "route53",
  id: "route_53",
  global: true,
  types: ROUTE53_TYPES,
  paths: /^\/2013-04-01\//,
  // ListTagsForResources is the one read that is a POST.
  isRead: ({ method, path }) =>
    method === "GET" || (method === "POST" && /^\/[^/]+\/tags\/[^/]+$/.test(path)),
  errorBody: (error) => `<ErrorResponse>${error}</ErrorResponse>`,
  load: async () => (await import("./route53/service.ts")).createRoute53Service,
}];
