// Package proof checks caveat's attestations with other people's programs: cosign, Digital Bazaar's
// libraries, OpenSSL as a timestamp authority and its verifier, and a local Anvil chain.
package proof
