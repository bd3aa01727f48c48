import { toolPath } from "../../scripts/tools.ts";
import { temporaryFolder } from "./folder.ts";
import { startProcess } from "./process.ts";

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A new authority, with certificates for the server `localhost` and for a client named `user`. */
export async function makeCertificates(
  user: string,
): Promise<{ ca: string; selfSigned: KeyPair; server: KeyPair; client: KeyPair }> {
  await using folder = await temporaryFolder({ "empty.cnf": "" });
  const issue = async (name: string, subject: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${name}.key`];
    const args = [
      "req",
      "-x509",
      "-config",
      "empty.cnf",
      ...key,
      "-subj",
      `/CN=${subject}`,
      "-out",
      name,
      ...more,
    ];
    const { code, output } = await startProcess([toolPath("postgres", "openssl"), ...args], folder.path)
      .finished;
    if (code !== 0) throw new Error(output);
    return { cert: folder.read(name), key: folder.read(`${name}.key`) };
  };
  const signed = ["-CA", "ca", "-CAkey", "ca.key", "-addext"];
  return {
    ca: (await issue("ca", "test authority", "-addext", "basicConstraints=critical,CA:TRUE")).cert,
    selfSigned: await issue(
      "own",
      "localhost",
      "-addext",
      "basicConstraints=critical,CA:TRUE",
      "-addext",
      "subjectAltName=DNS:localhost",
    ),
    server: await issue("server", "localhost", ...signed, "subjectAltName=DNS:localhost"),
    client: await issue("client", user, ...signed, "extendedKeyUsage=clientAuth"),
  };
}
