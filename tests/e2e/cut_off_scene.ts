/** The real AWS provider on moto, behind a proxy that cuts its creates off at a chosen moment. */
import {
  holdfast,
  type ProxiedRequest,
  startFaultProxy,
  startMoto,
  temporaryFolder,
  waitFor,
} from "../support/mod.ts";

export const APPLY = ["apply", "-auto-approve"];

export function actionOf({ headers, body, method }: ProxiedRequest): string {
  return headers["x-amz-target"]?.toString().split(".").at(-1) ?? new URLSearchParams(body).get("Action") ??
    method;
}

const tagOf = ({ headers }: ProxiedRequest) =>
  /holdfast-op\/(?!none)\S+/.exec(headers["user-agent"] ?? "")?.[0];
const isChange = (request: ProxiedRequest) => !/^(Describe|Get|List|GET|HEAD)/.test(actionOf(request));

/** `resources` is the configuration. It may use `var.label`. */
export async function cutOffScene(resources: string) {
  const stack = new AsyncDisposableStack();
  const moto = stack.use(await startMoto());
  const proxy = stack.use(await startFaultProxy(moto.url));
  const configuration = (text) => `${moto.providerBlock}\nvariable "label" { default = "one" }\n${text}`;
  const folder = stack.use(await temporaryFolder({ "main.tf": configuration(resources) }));
  const env = { AWS_ENDPOINT_URL: proxy.url };
  await holdfast.init(folder);
  const run = (args, options = {}) => holdfast.run(folder, args, { env, ...options });
  return {
    moto,
    proxy,
    folder,
    env,
    run,
    configure: (text) => folder.write({ "main.tf": configuration(text) }),
    recover: async (...flags) => JSON.parse((await run(["recover", "-json", ...flags])).stdout),
    /** The changing calls that have reached the cloud since the last time that this was asked. */
    changes: () => proxy.requests.splice(0).filter(isChange).map(actionOf).sort(),

    /** Calls an API of the Query protocol, as a person would by hand. */
    async call(service, parameters) {
      const authorization =
        `AWS4-HMAC-SHA256 Credential=testtest/20260101/us-east-1/${service}/aws4_request, Signature=0`;
      const body = new URLSearchParams(parameters);
      return await (await fetch(moto.url, { method: "POST", body, headers: { authorization } })).text();
    },

    /** Ends a run once `count` creates have had the answer to their first change, or with `lost` wait for it. */
    async cutOff(count, { args = APPLY, lost = false, interrupt = false } = {}) {
      const [changed, held, over] = [new Set(), new Set(), Promise.withResolvers()];
      proxy.rule = async (request) => {
        const tag = tagOf(request);
        if (changed.has(tag)) return held.add(tag), await over.promise, { kind: "refuse" };
        if (!tag || !isChange(request)) return undefined;
        changed.add(tag);
        return lost || interrupt
          ? { kind: "hold-reply", after: () => (held.add(tag), over.promise) }
          : undefined;
      };
      // A merged read would hold several creates under one tag.
      await using running = holdfast.start(folder, [...args, "-batch=false"], { env });
      await Promise.race([
        waitFor(() => held.size >= count),
        running.finished.then(({ output }) => Promise.reject(new Error(output))),
      ]);
      if (interrupt) {
        running.signal("SIGINT");
        await running.waitForOutput("Interrupt");
      } else await running.killTree();
      over.resolve();
      const finished = await running.finished;
      proxy.rule = undefined;
      proxy.requests.length = 0;
      return finished;
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}
