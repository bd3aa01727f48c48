import assert from "node:assert/strict";
import { changeRequest, changeScene, error, invalidBatch, OK } from "./route53_scene.ts";

const WWW = "www.example.test";
const SWAP = [`DELETE ${WWW}. A`, `CREATE ${WWW} CNAME`];

function releaseSwap(scene) {
  return [scene.release("create", "www", "CNAME"), scene.release("delete", WWW, "A")];
}

function swap(scene) {
  return [scene.change("CREATE", WWW, "CNAME"), scene.change("DELETE", `${WWW}.`, "A")];
}

Deno.test("a lone change goes as it came within 50 ms", async () => {
  using scene = await changeScene();
  scene.release("create", "www", "A");
  scene.release("create", "other", "A");
  scene.release("delete", "www", "A", { zone_id: "Z2" });
  const answer = scene.change("CREATE", WWW, "A");
  await scene.pass(49);
  assert.deepEqual(scene.sent, [changeRequest([["CREATE", WWW, "A"]])]);
  assert.equal(await answer, OK);
});

Deno.test("concurrent changes share a batch for each zone", async () => {
  using scene = await changeScene();
  scene.change("CREATE", "a.example.test", "A");
  scene.service.answer(changeRequest([["CREATE", "c.other.test", "A"]], "/2013-04-01/hostedzone/Z2"));
  scene.change("DELETE", "b.example.test", "A");
  await scene.pass(50);
  assert.deepEqual(scene.batches(), [
    ["DELETE b.example.test A", "CREATE a.example.test A"],
    ["CREATE c.other.test A"],
  ]);
  assert.equal(scene.saved, 1);
});

for (
  const [configured, sent] of [
    ["WWW", "www.example.test."],
    ["www.Example.test.", "www.example.test."],
    ["", "example.test."],
    ["*", "\\052.example.test."],
    ["\\052.a", "\\052.a.example.test."],
  ]
) {
  Deno.test(`a create waits for the delete of "${configured}", which goes first`, async () => {
    using scene = await changeScene();
    const created = sent.replace("\\052", "*").slice(0, -1);
    scene.release("create", created, "CNAME");
    scene.release("delete", configured, "A", { zone_id: "/hostedzone/Z1" });
    const answers = [scene.change("CREATE", created, "CNAME")];
    await scene.pass(5_000);
    answers.push(scene.change("DELETE", sent, "A"));
    await scene.pass(50);
    assert.deepEqual(scene.batches(), [[`DELETE ${sent} A`, `CREATE ${created} CNAME`]]);
    assert.deepEqual(await Promise.all(answers), [OK, OK]);
  });
}

Deno.test("a waiting name holds up no other, and goes when its partner ends", async () => {
  using scene = await changeScene();
  const [, deleteKey] = releaseSwap(scene);
  scene.change("CREATE", WWW, "CNAME");
  scene.change("CREATE", "b.example.test", "A");
  await scene.pass(1_000);
  assert.deepEqual(scene.batches(), [["CREATE b.example.test A"]]);
  scene.service.ended(deleteKey);
  await scene.pass(50);
  assert.deepEqual(scene.batches()[1], [SWAP[1]]);
});

Deno.test("the wait for a partner is bounded", async () => {
  using scene = await changeScene();
  releaseSwap(scene);
  scene.change("CREATE", WWW, "CNAME");
  await scene.pass(29_000);
  assert.equal(scene.sent.length, 0);
  await scene.pass(1_100);
  assert.deepEqual(scene.batches(), [[SWAP[1]]]);
});

Deno.test("no change waits for one that is not released, or has been made", async () => {
  using scene = await changeScene();
  scene.release("delete", WWW, "A");
  scene.change("DELETE", WWW, "A");
  await scene.pass(50);
  scene.release("create", WWW, "TXT");
  scene.change("CREATE", WWW, "TXT");
  await scene.pass(50);
  assert.equal(scene.sent.length, 2);
});

Deno.test("a bad record fails only its own name, and the delete beside it is not taken for done", async () => {
  const refusal = invalidBatch("bad &lt;value&gt;");
  using scene = await changeScene((body) => body.includes("CNAME") ? refusal : OK);
  const answers = [...swap(scene), scene.change("DELETE", "b.example.test", "A")];
  await scene.pass(50);
  const [create, remove, other] = await Promise.all(answers);
  assert.deepEqual(scene.batches().slice(1), [SWAP, ["DELETE b.example.test A"]]);
  assert.deepEqual([create, other], [refusal, OK]);
  assert.equal(remove.status, 400);
  assert.match(remove.body, /<Code>ChangeNotApplied<.*not deleted.*bad &#60;value&#62;/);
  assert.doesNotMatch(remove.body, /InvalidChangeBatch/);
  assert.equal(scene.saved, 0);
});

const REFUSALS = {
  "a bad batch": invalidBatch("not found"),
  "a denial": error("AccessDenied", 403),
  "bad input": error("InvalidInput"),
};

for (const [kind, refusal] of Object.entries(REFUSALS)) {
  Deno.test(`a delete that is refused alone gets Route 53's answer: ${kind}`, async () => {
    using scene = await changeScene((body) => body.includes(WWW) ? refusal : OK);
    const answers = [scene.change("DELETE", WWW, "A"), scene.change("DELETE", "b.example.test", "A")];
    await scene.pass(50);
    assert.deepEqual(await Promise.all(answers), [refusal, OK]);
  });
}

Deno.test("the delete of a zone's own NS record, which is always refused, fails nothing else", async () => {
  const refusal = invalidBatch("A HostedZone must contain at least one NS record for the zone itself.");
  using scene = await changeScene((body) => body.includes(">NS<") ? refusal : OK);
  const [, nsKey] = ["MX", "NS"].map((type) => scene.release("delete", "", type));
  const answers = ["MX", "NS"]
    .map((type) => scene.change("DELETE", "example.test.", type));
  assert.equal(await answers[1], refusal);
  scene.service.ended(nsKey);
  await scene.pass(50);
  assert.equal(await answers[0], OK);
});

for (const code of ["Throttling", "PriorRequestNotComplete"]) {
  Deno.test(`a batch that meets ${code} is sent again whole`, async () => {
    let refusals = 2;
    using scene = await changeScene(() => refusals-- > 0 ? error(code) : OK);
    const answers = [...swap(scene), scene.change("CREATE", "b.example.test", "A")];
    await scene.pass(2_000);
    assert.deepEqual(scene.batches().map((batch) => batch.length), [3, 3, 3]);
    assert.deepEqual(await Promise.all(answers), [OK, OK, OK]);
  });
}

Deno.test("calls that the provider repeats after lasting throttling wait for each other again", async () => {
  let answer = error("Throttling");
  using scene = await changeScene(() => answer);
  releaseSwap(scene);
  const answers = swap(scene);
  await scene.pass(20_000);
  assert.deepEqual(await Promise.all(answers), [answer, answer]);
  answer = OK;
  scene.sent.length = 0;
  scene.change("DELETE", `${WWW}.`, "A");
  await scene.pass(3_000);
  scene.change("CREATE", WWW, "CNAME");
  await scene.pass(50);
  assert.deepEqual(scene.batches(), [SWAP]);
});

Deno.test("a batch whose outcome is unknown is not sent again", async () => {
  const lost = new Error("connection reset");
  const failed = error("InternalFailure", 500);
  for (const respond of [() => Promise.reject(lost), () => failed]) {
    using scene = await changeScene(respond);
    const answers = Promise.allSettled([...swap(scene), scene.change("CREATE", "b.example.test", "A")]);
    await scene.pass(60_000);
    assert.equal(scene.sent.length, 1);
    for (const { value, reason } of await answers) assert.ok(value === failed || reason === lost);
  }
});

Deno.test("batches keep to the limits, count an UPSERT twice, and never split a name", async () => {
  const values = (count, length) => Array.from({ length: count }, () => "x".repeat(length));
  const sizesOf = async (changes) => {
    using scene = await changeScene();
    for (const [action, label, ...rest] of changes) scene.change(action, `${label}.example.test`, ...rest);
    await scene.pass(50);
    return scene.batches().map((batch) => batch.length);
  };
  const many = (count, action, list) =>
    Array.from({ length: count }, (_, i) => [action, `n${i}`, "TXT", list]);
  assert.deepEqual(await sizesOf(many(11, "CREATE", values(100, 1))), [10, 1]);
  assert.deepEqual(await sizesOf(many(11, "UPSERT", values(100, 1))), [5, 5, 1]);
  assert.deepEqual(await sizesOf(many(9, "DELETE", values(1, 4_000))), [8, 1]);
  assert.deepEqual(await sizesOf(many(5, "UPSERT", ["&quot;".repeat(4_000)])), [4, 1]);
  assert.deepEqual(await sizesOf(many(1_001, "CREATE", [])), [1_000, 1]);
  assert.deepEqual(await sizesOf([...many(10, "CREATE", values(100, 1)), ["DELETE", "n9", "A"]]), [9, 2]);
});

Deno.test("no batch changes one record set twice in a way that Route 53 refuses", async () => {
  const cases = [
    [[["UPSERT", "a"], ["UPSERT", "a"]], [["UPSERT"]]],
    [[["DELETE", "a"], ["DELETE", "a"]], [["DELETE"]]],
    [[["UPSERT", "a"], ["UPSERT", "b"]], [["UPSERT"], ["UPSERT"]]],
    [[["CREATE", "a"], ["CREATE", "a"]], [["CREATE"], ["CREATE"]]],
    [[["CREATE", "b"], ["DELETE", "a"]], [["DELETE", "CREATE"]]],
    [[["CREATE", "a"], ["DELETE", "a"]], [["UPSERT"]]],
    [[["UPSERT", "b"], ["DELETE", "a"]], [["UPSERT"]]],
  ];
  for (const [calls, expected] of cases) {
    using scene = await changeScene();
    const answers = calls.map(([action, value]) => scene.change(action, WWW, "TXT", [value]));
    await scene.pass(50);
    assert.deepEqual(scene.batches().map((batch) => batch.map((line) => line.split(" ")[0])), expected);
    assert.deepEqual(await Promise.all(answers), [OK, OK]);
  }
});

Deno.test("a call about several names goes untouched", async () => {
  using scene = await changeScene();
  const request = changeRequest([["CREATE", WWW, "A"], ["DELETE", "b.example.test", "A"]]);
  await scene.service.answer(request);
  assert.deepEqual(scene.sent, [request]);
});

Deno.test("an abort answers held changes at once, and lets no half of a swap through", async () => {
  using scene = await changeScene();
  const [createKey] = releaseSwap(scene);
  const create = scene.change("CREATE", WWW, "CNAME");
  await scene.pass(1_000);
  scene.abort.abort();
  assert.match((await create).body, /ChangeNotApplied.*interrupted/);
  scene.service.ended(createKey);
  assert.match((await scene.change("DELETE", WWW, "A")).body, /ChangeNotApplied.*interrupted/);
  assert.equal(await scene.change("CREATE", "b.example.test", "A"), OK);
  await scene.pass(60_000);
  assert.deepEqual(scene.batches(), [["CREATE b.example.test A"]]);
});

Deno.test("an abort ends the wait after a throttle", async () => {
  using scene = await changeScene(() => error("Throttling"));
  const answers = swap(scene);
  await scene.pass(50);
  scene.abort.abort();
  for (const { body } of await Promise.all(answers)) assert.match(body, /interrupted/);
  assert.equal(scene.sent.length, 1);
});
