// Verifies a credential with Digital Bazaar's libraries, which resolve its did:key and use no network.
import { readFileSync } from "node:fs";
import process from "node:process";

const [tools, path] = process.argv.slice(2);
const load = (name) => import(`${tools}/node_modules/@digitalbazaar/${name}/lib/index.js`);
const { verifyCredential } = await load("vc");
const { DataIntegrityProof } = await load("data-integrity");
const { createVerifyCryptosuite } = await load("eddsa-jcs-2022-cryptosuite");
const { contexts } = await load("credentials-context");
const resolver = (await load("did-method-key")).driver();
resolver.use({ multibaseMultikeyHeader: "z6Mk", fromMultibase: (await load("ed25519-multikey")).from });

const result = await verifyCredential({
  credential: JSON.parse(readFileSync(path, "utf8")),
  suite: new DataIntegrityProof({ cryptosuite: createVerifyCryptosuite() }),
  documentLoader: async (url) => ({ documentUrl: url, document: contexts.get(url) ?? (await resolver.get({ url })) }),
});
process.stdout.write(result.verified ? "verified" : `rejected: ${result.error?.errors?.[0] ?? result.error}`);
process.exitCode = result.verified ? 0 : 1;
