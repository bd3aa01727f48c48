import FakeTimers from "@sinonjs/fake-timers";
import { createRoute53Service } from "../../../src/aws/gateway/route53/service.ts";

export const ZONE = "/2013-04-01/hostedzone/Z1";
export const OK = reply(200, "<ChangeInfo><Id>/change/C1</Id><Status>PENDING</Status></ChangeInfo>");

export function reply(status, body) {
  return { status, headers: {}, body };
}

export function error(code, status = 400) {
  return reply(
    status,
    `<ErrorResponse><Error><Code>${code}</Code><Message>no</Message></Error></ErrorResponse>`,
  );
}

/** The shape in which Route 53 refuses a batch: no `Code`, and a list of messages. */
export function invalidBatch(message) {
  return reply(
    400,
    `<InvalidChangeBatch><Messages><Message>${message}</Message></Messages></InvalidChangeBatch>`,
  );
}

export function get(path, query = "") {
  return { method: "GET", path, query, headers: {}, body: "" };
}

export function all(xml, tag) {
  return [...xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "gs"))].map((match) => match[1]);
}

/** Each change is `[action, name, type, values, more markup]`. */
export function changeRequest(changes, zone = ZONE) {
  const markup = changes.map(([action, name, type, values = ["v"], more = ""]) =>
    `<Change><Action>${action}</Action><ResourceRecordSet><Name>${name}</Name><ResourceRecords>${
      values.map((value) => `<ResourceRecord><Value>${value}</Value></ResourceRecord>`).join("")
    }</ResourceRecords>${more}<TTL>60</TTL><Type>${type}</Type></ResourceRecordSet></Change>`
  ).join("");
  const root = "ChangeResourceRecordSetsRequest";
  const body = `<${root} xmlns="https://route53.amazonaws.com/doc/2013-04-01/">` +
    `<ChangeBatch><Changes>${markup}</Changes><Comment>Managed</Comment></ChangeBatch></${root}>`;
  return {
    method: "POST",
    path: `${zone}/rrset`,
    query: "",
    headers: { "content-type": "application/xml" },
    body,
  };
}

/** The service in front of `respond`. */
export function serviceOver(respond) {
  const abort = new AbortController();
  const scene = { sent: [], saved: 0, hasChanged: false, abort };
  scene.service = createRoute53Service({
    upstream: {
      async send(request) {
        scene.sent.push(request);
        return await respond(request);
      },
    },
    freshness: { hasChanged: () => scene.hasChanged },
    graceful: abort.signal,
    countSaved: (calls) => scene.saved += calls,
  });
  return scene;
}

/** With fake time, and the zone `example.test` read already, as the provider does before each change. */
export async function changeScene(respond = () => OK) {
  const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout"] });
  const scene = serviceOver((request) =>
    request.method === "GET" ? reply(200, "<Name>example.test.</Name>") : respond(request.body)
  );
  await scene.service.answer(get(ZONE));
  scene.sent.length = 0;
  scene.hasChanged = true;
  return Object.assign(scene, {
    pass: (ms) => clock.tickAsync(ms),
    change: (...change) => scene.service.answer(changeRequest([change])),
    release(action, name, type, more = {}) {
      const attributes = { zone_id: "Z1", name, type, set_identifier: null, ...more };
      const [before, after] = action === "delete" ? [attributes, null] : [null, attributes];
      const key = `${action} ${name} ${type}`;
      scene.service.released({ key, type: "aws_route53_record", action, before, after });
      return key;
    },
    batches: () =>
      scene.sent.map(({ body }) =>
        all(body, "Change").map((change) =>
          ["Action", "Name", "Type"].map((tag) => all(change, tag)).join(" ")
        )
      ),
    [Symbol.dispose]: () => clock.uninstall(),
  });
}
