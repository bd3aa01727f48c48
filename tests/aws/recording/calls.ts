/** Calls as the provider makes them, and a recording with a scripted cloud behind it. */
import { type Call, parseCall } from "../../../src/aws/gateway/call.ts";
import type { ProxiedResponse } from "../../../src/aws/gateway/http.ts";
import { CreateRecording } from "../../../src/aws/gateway/recording/create_recording.ts";
import { objectValue } from "../../../src/values/mod.ts";

/** Two of the suffixes that the provider makes from the clock. */
export const [FIRST, SECOND] = ["20260101120000000100000001", "2026010112050000020000000a"];

export function rest(service: string, method: string, target: string, body = "", headers = {}): Call {
  return parseCall({
    origin: { protocol: "https:", hostname: `${service}.amazonaws.com`, port: "" },
    method,
    target,
    headers: {
      authorization:
        `AWS4-HMAC-SHA256 Credential=KEY/20260101/us-east-1/${service}/aws4_request, Signature=0`,
      ...headers,
    },
    body: Buffer.from(body),
    abandoned: new AbortController().signal,
  });
}

export function query(service: string, action: string): Call {
  return rest(service, "POST", "/", `Action=${action}`, {
    "content-type": "application/x-www-form-urlencoded",
  });
}

export function json(service: string, action: string, input: object): Call {
  return rest(service, "POST", "/", JSON.stringify(input), { "x-amz-target": `Service.${action}` });
}

export function reply(body: string, status = 200): ProxiedResponse {
  return { status, headers: {}, body: Buffer.from(body) };
}

export const failure = (code: string, status = 400) => reply(`<Error><Code>${code}</Code></Error>`, status);

export function lost(): never {
  throw new Error("the connection was lost");
}

/** One run of a create. It appends to `log`, so the same array given again is the next run's. */
export function startRun(log, cloud: (call: Call) => ProxiedResponse, { mode = "perform", ...more } = {}) {
  const { account = "111", secrets = [], canSign = true } = more;
  const [sent, composed]: Call[][] = [[], []];
  const into = (calls: Call[]) => (call: Call) => Promise.try(() => (calls.push(call), cloud(call)));
  const block = {
    endpoints: { realOrigin: (origin) => origin },
    identities: { accountOf: () => account },
    principal: {
      provedFor: () => canSign ? Promise.resolve() : Promise.reject(new Error("it has no keys.")),
    },
  };
  const recording = new CreateRecording({ block, send: into(sent), compose: into(composed) }, {
    mode,
    secrets,
    log: [...log],
    block: { attributes: new Map(), blocks: new Map() },
    planned: objectValue([]),
    append: (records) => Promise.resolve(void log.push(...records)),
  });
  /** The answer's status and body, or `lost`. */
  const ask = (call: Call) =>
    recording.answer(call).then(({ status, body }) => `${status} ${body}`, () => "lost");
  return { recording, ask, sent, composed };
}

/** The log of a run that made these calls. */
export async function logOf(cloud: (call: Call) => ProxiedResponse, ...calls: Call[]) {
  const log = [];
  const { ask } = startRun(log, cloud);
  for (const call of calls) await ask(call);
  return log;
}
