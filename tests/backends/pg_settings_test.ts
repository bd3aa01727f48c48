import assert from "node:assert/strict";
import { parseConnectionString } from "../../src/storage/pg/connection_string.ts";
import { describeServer } from "../../src/storage/pg/server.ts";
import { pgBackendType } from "../../src/backends/pg/workspaces.ts";
import { makeCertificates } from "../support/certificates.ts";
import { startPostgres, temporaryFolder, testWithTools } from "../support/mod.ts";
import { failureOf, openType, QUICK } from "./settings.ts";

Deno.test("both forms of connection string are read, and PG* variables fill their gaps", () => {
  const env = { PGHOST: "env", PGUSER: "env", PGSSLMODE: "disable" };
  const expected = {
    host: "a,::1",
    port: "1,2",
    user: "ann",
    password: "p@ '/",
    dbname: "d b",
    sslmode: "disable",
  };
  assert.deepEqual(parseConnectionString("postgresql://ann:p@%20'%2F@a:1,[::1]:2/d%20b", env), expected);
  assert.deepEqual(
    parseConnectionString(" host=a,::1 port = 1,2 user=ann password='p@ \\'/' dbname=d\\ b ", env),
    expected,
  );
  assert.deepEqual(parseConnectionString("postgres:///d?host=/run&search_path=s", env), {
    host: "/run",
    user: "env",
    dbname: "d",
    sslmode: "disable",
    search_path: "s",
  });
});

Deno.test("a bad connection string is refused without being quoted", async () => {
  for (
    const [text, expected] of [
      ["postgres://ann:secret/1@127.0.0.1/d", /percent-encoding/],
      ["postgres://ann:12/secret@127.0.0.1/d", /percent-encoding/],
      ["postgres://ann:12?secret@127.0.0.1/d", /percent-encoding/],
      ["postgres://ann:secret%@127.0.0.1/d", /percent-encoding/],
      ["password='secret", /NAME=VALUE/],
      ["mysql://ann:secret@127.0.0.1", /NAME=VALUE/],
      ["password=secret port=0", /port/],
      ["password=secret sslmode=yes", /sslmode must be one of/],
      ["password=secret service=x", /does not support "service"/],
      ["password=secret sslrootcert=absent.pem", /sslrootcert.*cannot be read/],
    ] as const
  ) {
    const message = await failureOf(describeServer(text, {}, "."));
    assert.match(message, expected);
    assert.doesNotMatch(message, /secret/);
  }
});

testWithTools("passwords, each sslmode and client certificates work against a real server", async () => {
  const { ca, server: pair, client } = await makeCertificates("bob");
  const stranger = await makeCertificates("bob");
  await using folder = await temporaryFolder({
    ca,
    cert: client.cert,
    key: client.key,
    stranger: stranger.ca,
  });
  await using server = await startPostgres({
    settings: { ssl: "on", ssl_ca_file: "ca" },
    files: {
      ca,
      "server.crt": pair.cert,
      "server.key": pair.key,
      "pg_hba.conf": [
        "host all postgres all trust",
        "hostssl all ann all scram-sha-256",
        "hostssl all bob all cert",
      ]
        .join("\n"),
    },
  });
  await server.sql("CREATE ROLE ann LOGIN PASSWORD 'secret'; CREATE ROLE bob LOGIN");
  const list = async (conn_str: string) => {
    const env = {
      PGHOST: "localhost",
      PGPORT: `${server.port}`,
      PGDATABASE: "postgres",
      PGUSER: "ann",
      PGPASSWORD: "secret",
    };
    return await (await openType(pgBackendType(QUICK, env), { conn_str }, folder.path)).list();
  };
  for (
    const text of [
      "",
      "sslmode=prefer",
      "sslmode=verify-full sslrootcert=ca channel_binding=require",
      "host=127.0.0.1 sslmode=verify-ca sslrootcert=ca",
      `sslmode=verify-full sslinline=true sslrootcert='${ca}'`,
      "user=bob sslcert=cert sslkey=key",
    ]
  ) assert.deepEqual(await list(text), ["default"], text);
  for (
    const [text, expected] of [
      ["password=secret2", /password authentication failed/],
      ["sslmode=disable", /no encryption/],
      ["sslmode=verify-full", /certificate/],
      ["host=127.0.0.1 sslmode=verify-full sslrootcert=ca", /certificate/],
      ["sslmode=verify-ca sslrootcert=stranger", /certificate/],
      ["sslmode=require sslrootcert=stranger", /certificate/],
      ["user=bob", /client certificate/],
    ] as const
  ) {
    const message = await failureOf(list(text));
    assert.match(message, expected, text);
    assert.doesNotMatch(message, /secret/);
  }
});
