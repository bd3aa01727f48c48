import assert from "node:assert/strict";
import { failure, logOf, lost, reply, rest, startRun } from "./calls.ts";

const [ZONES, DISTRIBUTIONS] = ["/2013-04-01/hostedzone", "/2020-05-31/distribution"];
const reference = (text: string) => `<CallerReference>${text}</CallerReference>`;
const zone = (id: string, text: string) =>
  `<HostedZone><Id>/hostedzone/${id}</Id>${reference(text)}</HostedZone>`;

/** Runs a create again whose first call, with the reference `first`, got no answer. */
async function again(service: string, path: string, pages: Record<string, string>, mode = "perform") {
  const create = (text: string) => rest(service, "POST", path, `<Create>${reference(text)}</Create>`);
  const { ask, sent, composed, recording } = startRun(
    await logOf(lost, create("first")),
    ({ method, target, body }) =>
      method === "POST"
        ? reply(`made ${body}`)
        : target in pages
        ? reply(pages[target])
        : failure("Denied", 403),
    { mode },
  );
  const answer = await ask(create("second"));
  const changes = [...sent, ...composed].filter(({ method }) => method !== "GET").length;
  return { answer, changes, effect: (await recording.finish()).effect };
}

Deno.test("a zone is found by its reference on a later page, also by a run that changes nothing", async () => {
  const pages = {
    [ZONES]: `${zone("A", "other")}<IsTruncated>true</IsTruncated><NextMarker>B</NextMarker>`,
    [`${ZONES}?marker=B`]: `${zone("B", "first")}<IsTruncated>false</IsTruncated>`,
    [`${ZONES}/B`]: zone("B", "first"),
  };
  for (const mode of ["perform", "identify"]) {
    const expected = { answer: `201 ${zone("B", "first")}`, changes: 0, effect: "accepted" };
    assert.deepEqual(await again("route53", ZONES, pages, mode), expected);
  }
});

Deno.test("CloudFront's listing has no references, so each distribution is read", async () => {
  const summary = (id: string) => `<DistributionSummary><Id>${id}</Id></DistributionSummary>`;
  const { answer, changes } = await again("cloudfront", DISTRIBUTIONS, {
    [DISTRIBUTIONS]: `<NextMarker>B</NextMarker><IsTruncated>true</IsTruncated>${summary("A")}`,
    [`${DISTRIBUTIONS}?Marker=B`]: `<IsTruncated>false</IsTruncated>${summary("B")}`,
    [`${DISTRIBUTIONS}/A`]: reference("other"),
    [`${DISTRIBUTIONS}/B`]: reference("first"),
  });
  assert.deepEqual([answer, changes], [`201 ${reference("first")}`, 0]);
});

Deno.test("a zone that is not listed is created with the first reference", async () => {
  const { answer } = await again("route53", ZONES, { [ZONES]: zone("A", "other") });
  assert.equal(answer, `200 made <Create>${reference("first")}</Create>`);
});

Deno.test("nothing is created while the listing cannot be read", async () => {
  assert.deepEqual(await again("route53", ZONES, {}), { answer: "lost", changes: 0, effect: "repeatable" });
});

Deno.test("a health check is not looked up, since Route 53 returns it for a repeated reference", async () => {
  const { answer } = await again("route53", "/2013-04-01/healthcheck", {});
  assert.equal(answer, `200 made <Create>${reference("first")}</Create>`);
});
