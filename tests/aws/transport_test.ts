import assert from "node:assert/strict";
import { transportSettings } from "../../src/aws/transport.ts";
import { proxiesByRules } from "../../src/platform/network/proxies.ts";
import { Arguments, objectValue, stringValue } from "../../src/values/mod.ts";

/** The hosts of the proxies for HTTP and for HTTPS. */
function proxiesFor(block, env) {
  const config = objectValue(new Map(Object.entries(block).map(([name, text]) => [name, stringValue(text)])));
  const choose = proxiesByRules(transportSettings(new Arguments(config, ".", env, assert.fail)));
  return ["http", "https"].map((scheme) => choose(new URL(`${scheme}://s3.test`))?.host);
}

Deno.test("the argument http_proxy serves HTTPS where nothing else does, and its variable never", () => {
  assert.deepEqual(proxiesFor({ http_proxy: "a" }, {}), ["a", "a"]);
  assert.deepEqual(proxiesFor({ http_proxy: "a" }, { HTTPS_PROXY: "b" }), ["a", "b"]);
  assert.deepEqual(proxiesFor({ http_proxy: "a", https_proxy: "b" }, { HTTPS_PROXY: "c" }), ["a", "b"]);
  assert.deepEqual(proxiesFor({}, { HTTP_PROXY: "a" }), ["a", undefined]);
});

Deno.test("an empty proxy argument means no proxy, whatever the environment says", () => {
  const env = { HTTP_PROXY: "a", HTTPS_PROXY: "b" };
  assert.deepEqual(proxiesFor({ http_proxy: "" }, env), [undefined, "b"]);
  assert.deepEqual(proxiesFor({ http_proxy: "c", https_proxy: "" }, env), ["c", undefined]);
});

Deno.test("a proxy of an unknown kind is refused by name, without its password", () => {
  assert.throws(
    () => proxiesFor({}, { HTTPS_PROXY: "ftp://me:hunter2@a" }),
    { message: '"https_proxy" or HTTPS_PROXY must be an http, https or socks5 URL.' },
  );
});
