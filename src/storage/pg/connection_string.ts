/** PostgreSQL's two forms of connection string. No message quotes one, since it may hold a password. */
import { fail } from "../../diagnostics/mod.ts";
import type { Environment } from "../../platform/mod.ts";

export type Keywords = Readonly<Record<string, string | undefined>>;

const VARIABLES: Readonly<Record<string, string>> = {
  application_name: "PGAPPNAME",
  channel_binding: "PGCHANNELBINDING",
  connect_timeout: "PGCONNECT_TIMEOUT",
  dbname: "PGDATABASE",
  gssencmode: "PGGSSENCMODE",
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  options: "PGOPTIONS",
  password: "PGPASSWORD",
  port: "PGPORT",
  require_auth: "PGREQUIREAUTH",
  service: "PGSERVICE",
  sslcert: "PGSSLCERT",
  sslcrl: "PGSSLCRL",
  sslkey: "PGSSLKEY",
  sslmode: "PGSSLMODE",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslrootcert: "PGSSLROOTCERT",
  sslsni: "PGSSLSNI",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  user: "PGUSER",
};

export function refuseConnectionString(problem: string): never {
  return fail("Invalid PostgreSQL connection string", problem);
}

function refuseUrl(): never {
  return refuseConnectionString(
    "It is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE. In a password, write " +
      "characters such as / ? # and % in percent-encoding.",
  );
}

function decoded(text: string = ""): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuseUrl();
  }
}

/** Not `URL`, which knows neither a list of hosts nor a user without a host. */
function urlPairs(url: string): [string, string][] {
  const [, user, password, servers = "", database, query] =
    /^[a-z]+:\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#@]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/.exec(url) ??
      refuseUrl();
  const addresses = servers.split(",").map((server) =>
    /^(?:\[([^\]]*)\]|([^:]*))(?::(\d*))?$/.exec(server) ?? refuseUrl()
  );
  const parameters = [...new URLSearchParams(query)];
  if (parameters.some(([name]) => !/^[\w.]+$/.test(name))) refuseUrl();
  return [
    ["user", decoded(user)],
    ["password", decoded(password)],
    ["host", addresses.map(([, bracketed, plain]) => decoded(bracketed ?? plain)).join(",")],
    ["port", addresses.map((address) => address[3] ?? "").join(",")],
    ["dbname", decoded(database)],
    ...parameters,
  ];
}

function keywordPairs(text: string): [string, string][] {
  const pair = /([\w.]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(?!')((?:[^\s\\]|\\.)*))\s*/gsy;
  const matches = [...text.matchAll(pair)];
  if (matches.map(([whole]) => whole).join("") !== text) {
    refuseConnectionString(
      "It is neither a postgres:// URL nor a list of NAME=VALUE. Put a value with spaces in single quotes.",
    );
  }
  return matches.map(([, name, quoted, plain]) => [name!, (quoted ?? plain!).replace(/\\(.)/gs, "$1")]);
}

/** What `text` says, and for the rest what the PG* variables say. */
export function parseConnectionString(text: string, env: Environment): Keywords {
  const pairs = /^postgres(ql)?:\/\//.test(text) ? urlPairs(text) : keywordPairs(text.trim());
  const defaults = Object.entries(VARIABLES).map(([name, variable]) => [name, env[variable]]);
  return Object.fromEntries([...defaults, ...pairs].filter(([, value]) => value));
}
