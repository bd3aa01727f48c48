/** Each expected value is what Terraform and OpenTofu do, unless the test says otherwise. */
import assert from "node:assert/strict";
import { proxiesOf } from "../../../src/platform/network/proxies.ts";

const proxyFor = (env, url = "https://a.example") => proxiesOf(env)(new URL(url));

Deno.test("NO_PROXY names hosts, domains, ports and networks, and this machine needs no entry", () => {
  for (
    const [NO_PROXY, host, isDirect] of [
      ["", "a.example", false],
      [",, ,", "a.example.", false],
      ["*", "a.example", true],
      ["other,*", "10.1.2.3", true],
      ["other, Example ", "a.example", true],
      ["a.example", "a.example", true],
      ["a.example", "ba.example", false],
      [".a.example", "a.example", false],
      ["*.a.example", "b.a.example", true],
      ["a.example:443", "a.example", true],
      ["a.example:8443", "a.example", false],
      ["a.example:8443", "b.a.example:8443", true],
      ["10.1.2.3", "10.1.2.3", true],
      ["10.1.2.3:80", "10.1.2.3", false],
      ["2.3,.3,10.*", "10.1.2.3", false],
      ["10.0.0.0/8", "10.1.2.3", true],
      ["10.0.0.0/8", "11.1.2.3", false],
      ["10.0.0.0/,11.1.2.3/33,a/8,::/0", "11.1.2.3", false],
      ["0.0.0.0/0", "a.example", false],
      ["fd00::/8", "[fd00::1]", true],
      ["fd00:0::01", "[fd00::1]", true],
      ["[fd00::1]:443", "[fd00::1]", true],
      ["", "localhost:8443", true],
      ["", "127.3.2.1", true],
      ["", "[::1]", true],
    ]
  ) {
    const proxy = proxyFor({ HTTPS_PROXY: "proxy.invalid", NO_PROXY }, `https://${host}`);
    assert.equal(proxy === undefined, isDirect, `${host} with NO_PROXY=${NO_PROXY}`);
  }
});

Deno.test("each protocol has its own variable, and the upper case counts first", () => {
  const hostOf = (env, url) => proxyFor(env, url)?.host;
  assert.equal(hostOf({ HTTP_PROXY: "one", ALL_PROXY: "two" }), undefined);
  assert.equal(hostOf({ HTTPS_PROXY: "one" }, "http://a.example"), undefined);
  assert.equal(hostOf({ http_proxy: "one", HTTP_PROXY: "two" }, "http://a.example"), "two");
  assert.equal(hostOf({ https_proxy: "one", HTTPS_PROXY: "" }), "one");
  assert.equal(hostOf({ https_proxy: "one", no_proxy: "example" }), undefined);
  assert.equal(hostOf({ https_proxy: "one", no_proxy: "example", NO_PROXY: "other" }), "one");
});

Deno.test("a proxy's address needs no scheme or port, and its password is decoded", () => {
  for (
    const [HTTPS_PROXY, expected] of [
      ["p:3128", { scheme: "http", host: "p", port: 3128 }],
      ["HTTP://p/", { scheme: "http", host: "p", port: 80 }],
      ["https://[fd00::1]", { scheme: "https", host: "fd00::1", port: 443 }],
      ["socks5h://p", { scheme: "socks5", host: "p", port: 1080 }],
      ["me:a@b%2F@p:1", { scheme: "http", host: "p", port: 1, user: "me", password: "a@b/" }],
      // Here they connect without the proxy.
      ["socks5://me:5%z@p:1", { scheme: "socks5", host: "p", port: 1, user: "me", password: "5%z" }],
    ]
  ) assert.deepEqual(proxyFor({ HTTPS_PROXY }), expected, HTTPS_PROXY);
});

Deno.test("unlike them, holdfast refuses a proxy that it cannot read, but only if a request needs it", () => {
  for (const HTTPS_PROXY of ["ftp://p", "socks4://p", "http://me:a#b@p", "socks5://", "p:99999"]) {
    assert.throws(() => proxyFor({ HTTPS_PROXY }), { message: /^HTTPS_PROXY must be an http, [^@]*$/ });
    for (const url of ["http://a.example", "https://localhost"]) {
      assert.equal(proxyFor({ HTTPS_PROXY }, url), undefined);
    }
  }
});
