# shellcheck shell=bash
# Attestations, checked by cosign, Digital Bazaar's libraries, OpenSSL and a local Anvil chain.
debian_tool openssl
cosign=$(conda_tool cosign cosign=3.0.4)
bazaar=$(npm_tool digital-bazaar @digitalbazaar/{vc@7.3.0,data-integrity@2.5.0,eddsa-jcs-2022-cryptosuite@1.0.0,did-method-key@5.3.0,ed25519-multikey@1.3.1,credentials-context@3.2.0})
use_foundry
CAVEAT_E2E_COSIGN=$cosign/bin/cosign CAVEAT_E2E_DIGITAL_BAZAAR=$bazaar go test -tags e2e -count=1 ./e2e/proof
