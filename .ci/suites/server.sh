# shellcheck shell=bash
# A team's server, with PostgreSQL and an OpenID provider.
debian_tool postgresql
postgres=(/usr/lib/postgresql/*/bin)
provider=$(npm_tool oidc-provider-9.16.1 oidc-provider@9.16.1)
CAVEAT_E2E_POSTGRES=${postgres[-1]} CAVEAT_E2E_OIDC=$provider go test -tags e2e -count=1 ./e2e/server
