import type { Gateway, GatewayOptions, Route } from "../../gateway/mod.ts";
import type { Value } from "../../values/mod.ts";
import { aliasedVariables } from "./loopback.ts";
import { isRecordSwap } from "./route53/resource_types.ts";
import type { Router } from "./router.ts";

/** The provider whose calls the gateway knows. Every registry has the same one under this name. */
export const GATEWAY_PROVIDER = { namespace: "hashicorp", type: "aws" } as const;

/** Loads nothing until the provider starts, and listens nowhere until one of its configurations is routed. */
export function createGateway(options: GatewayOptions): Gateway {
  const gatewayStatus = { changed: false, savedCalls: 0 };
  let router: Promise<Router> | undefined;
  const loadRouter = (): Promise<Router> =>
    router ??= import("./router.ts").then(({ createRouter }) => createRouter(options, gatewayStatus));
  return {
    serves: ({ namespace, type }): boolean =>
      namespace === GATEWAY_PROVIDER.namespace && type === GATEWAY_PROVIDER.type,
    environment: aliasedVariables(options.env),
    canSwap: (type, before, after): boolean => options.batch && isRecordSwap(type, before, after),
    // A failure shows when a route is asked for.
    prepare: (): void => void loadRouter().then((each) => each.prepare()).catch(() => {}),
    route: async (name: string, config: Value): Promise<Route | undefined> =>
      await (await loadRouter()).route(name, config),
    expectChange(): void {
      gatewayStatus.changed = true;
    },
    savedCalls: (): number => gatewayStatus.savedCalls,
    async [Symbol.asyncDispose](): Promise<void> {
      await (await router)?.[Symbol.asyncDispose]();
    },
  };
}
