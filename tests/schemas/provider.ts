/** A provider of generated resource types, which runs inside the test and which a tool reattaches to. */
import { once } from "node:events";
import { createServer } from "node:http2";
import { decode, encode } from "@msgpack/msgpack";
import { CALLS } from "../../src/providers/plugin/messages.ts";
import { answerCall, answering } from "../support/grpc_server.ts";
import { chooserFor } from "../support/seeds.ts";
import * as objects from "./objects.ts";
import { encodeIdentities, encodeSchemas, type Schemas } from "./schema.ts";

export const SOURCE = "example.com/test/shape";

export interface Behaviour {
  /** Decides what drifts, and which values are computed. */
  readonly seed: string;
  /** Some plans or applies differ from what was asked, or some applies fail. */
  readonly errs?: "plan" | "apply" | "failure";
  /** Claims to be built on the legacy SDK, whose answers may do that. */
  readonly legacy?: boolean;
  /** Functions that get the request and the usual answer of one of `CALLS`, and may give another answer. */
  readonly overrides?: Readonly<Record<string, (request, usual) => object | undefined>>;
}

export interface Provider extends AsyncDisposable {
  readonly env: Record<string, string>;
  /** What it was asked to plan, apply and read, by the object's label. */
  readonly requests: Map<string, Set<string>>;
}

export const wire = (value) => ({ msgpack: encode(value) });

function methodsFor(
  schemas: Schemas,
  { seed, errs, legacy, overrides }: Behaviour,
  requests: Provider["requests"],
) {
  const overridable = (name, answer) =>
    answering(CALLS[name], (request) => {
      const usual = answer(request);
      return overrides?.[name]?.(request, usual) ?? usual;
    });
  /** Answers a call about one object. `answer` gets the members of its type, a seed, and the decoded `fields`. */
  const about = (name, fields: string[], answer) =>
    overridable(name, (request) => {
      const members = schemas[request.type];
      const values = fields.map((field) => decode(request[field].msgpack));
      const { label } = values.find((value) => value !== null);
      const texts = values.map((value, index) =>
        `${fields[index]} ${objects.canonical(objects.objectType(members), value)}`
      );
      const history = new TextDecoder().decode(request.private);
      // The tools differ in what they pass on from the old object of a replacement, which no provider needs.
      const isReplacing = values.includes(null);
      if (!isReplacing) texts.push(`private ${history}`);
      const subject = `${label} ${name}`;
      // Only the peers plan the destroy of an object that an apply has just deposed.
      if (name !== "plan" || values[1] !== null) {
        requests.set(subject, (requests.get(subject) ?? new Set()).add(texts.join("\n")));
      }
      return {
        // This shows which answers a tool has kept.
        private: new TextEncoder().encode(`${isReplacing ? "" : history} ${name}`),
        identity: name === "plan" ? request.identity : { data: wire({ label }) },
        ...answer(members, `${seed} ${label}`, ...values),
      };
    });
  const sometimesChanged = (members, object, seed: string) =>
    chooserFor(seed).chance(0.6)
      ? object
      : objects.withoutWriteOnly(members, objects.drifted(members, object, seed));

  function plan(members, seed, prior, proposed, config) {
    if (proposed === null) return { value: wire(null) };
    const correct = objects.planObject(members, prior, proposed, config);
    const planned = errs === "plan" ? sometimesChanged(members, correct, `plan ${seed}`) : correct;
    return {
      value: wire(planned),
      requiresReplace: prior ? objects.replacePaths(members, prior, planned) : [],
      legacy,
    };
  }

  function apply(members, seed, prior, planned) {
    const correct = planned && objects.completed(members, planned, seed);
    const dice = chooserFor(`failure ${seed}`);
    if (errs === "failure" && dice.chance(0.4)) {
      const left = dice.pick([null, prior, planned, correct]);
      return { value: wire(left), diagnostics: [{ severity: 1, summary: "The cloud refused" }] };
    }
    if (planned === null) return { value: wire(null) };
    return {
      value: wire(errs === "apply" ? sometimesChanged(members, correct, `apply ${seed}`) : correct),
      legacy,
    };
  }

  return {
    GetProviderSchema: () => encodeSchemas(schemas),
    GetResourceIdentitySchemas: () => encodeIdentities(schemas),
    UpgradeResourceIdentity: answering(
      CALLS.upgradeIdentity,
      ({ raw }) => ({ identity: { data: { json: raw.json } } }),
    ),
    UpgradeResourceState: answering(CALLS.upgrade, ({ raw }) => ({ value: { json: raw.json } })),
    ReadResource: about("read", ["value"], (members, seed, stored) => ({
      value: wire(sometimesChanged(members, stored, seed)),
    })),
    PlanResourceChange: about("plan", ["value", "proposed", "config"], plan),
    ApplyResourceChange: about("apply", ["prior", "value", "config"], apply),
    ReadDataSource: about("readData", ["config"], (members, seed, config) => ({
      value: wire(objects.completed(members, objects.withUnknowns(members, null, config, config), seed)),
    })),
    ImportResourceState: overridable("import", ({ type, id }) => {
      const unknown = Object.fromEntries(schemas[type].map(({ name }) => [name, objects.UNKNOWN]));
      const found = objects.completed(schemas[type], { ...unknown, label: id }, id);
      return { objects: [{ type, value: wire(objects.withoutWriteOnly(schemas[type], found)) }] };
    }),
  };
}

export async function startProvider(
  socket: string,
  schemas: Schemas,
  behaviour: Behaviour,
): Promise<Provider> {
  const requests = new Map();
  const methods = methodsFor(schemas, behaviour, requests);
  const server = createServer().on("stream", (stream, headers) => answerCall(methods, stream, headers));
  server.on("session", (session) => session.on("error", () => {}));
  await once(server.listen(socket), "listening");
  const reattach = {
    Protocol: "grpc",
    ProtocolVersion: 6,
    Pid: Deno.pid,
    // Without this, the peers would end the process when they are done.
    Test: true,
    Addr: { Network: "unix", String: socket },
  };
  return {
    env: { TF_REATTACH_PROVIDERS: JSON.stringify({ [SOURCE]: reattach }) },
    requests,
    [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)),
  };
}
