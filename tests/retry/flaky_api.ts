/** A folder with a real protocol 6 provider, and an API that fails as it is told. */
import { holdfast, temporaryFolder } from "../support/mod.ts";

const QUICK = 'retry { delay = "1ms" }';
export const timeout = () => Response.json({ error: "Timeout Exceeded" }, { status: 400 });

/** One object. Each entry of `script[METHOD]` answers one request; `perform` does what a healthy API would. */
export async function flakyApi(rules = QUICK) {
  const api = { object: undefined, calls: [], script: {} };
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body = await request.text();
    const perform = () => {
      if (request.method !== "POST" && !api.object) return new Response("", { status: 404 });
      if (request.method !== "GET") api.object = request.method === "DELETE" ? undefined : JSON.parse(body);
      return Response.json(api.object ?? {});
    };
    api.calls.push(request.method);
    return await (api.script[request.method]?.shift()?.(perform) ?? perform());
  });
  const folder = await temporaryFolder({
    "holdfast.hcl": rules,
    "main.tf": `
      variable "size" { default = 1 }
      terraform {
        required_providers { restapi = { source = "hashicorp/restapi" } }
      }
      provider "restapi" { uri = "http://127.0.0.1:${server.addr.port}" }
      resource "restapi_object" "o" {
        path = "/objects"
        data = jsonencode({ id = "1", size = var.size })
      }`,
  });
  await holdfast.init(folder);
  return Object.assign(api, {
    folder,
    count: (method) => api.calls.filter((each) => each === method).length,
    run: (args, code = 0) => holdfast.run(folder, args, { code }),
    doubts: async () =>
      JSON.parse((await holdfast.run(folder, ["recover", "-json"])).stdout).in_doubt
        .map(({ address, action }) => ({ address, action })),
    async [Symbol.asyncDispose]() {
      await server.shutdown();
      await folder[Symbol.asyncDispose]();
    },
  });
}
