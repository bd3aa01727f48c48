import { createEc2Service } from "../../../src/aws/gateway/ec2/service.ts";

/** The EC2 service in front of `respond`, which is given each call's parameters. */
export function serviceBefore(respond) {
  const world = { changed: false, saved: 0, sent: [] as URLSearchParams[], abort: new AbortController() };
  const service = createEc2Service({
    upstream: {
      async send({ body }) {
        world.sent.push(new URLSearchParams(body));
        return await respond(new URLSearchParams(body));
      },
    },
    freshness: { hasChanged: () => world.changed },
    graceful: world.abort.signal,
    countSaved: (calls) => world.saved += calls,
  });
  const ask = (body: string) => service.answer({ method: "POST", path: "/", query: "", headers: {}, body });
  return { world, service, ask };
}

export const call = (action: string, rest = "") => `Action=${action}&Version=2016-11-15${rest && "&"}${rest}`;

export const listIn = (parameters: URLSearchParams, name: string) =>
  [...parameters].filter(([key]) => key.startsWith(`${name}.`)).map(([, value]) => value);
