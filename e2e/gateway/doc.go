// Package gateway runs caveat gateway in front of a real Anvil chain, with Foundry's cast as the client.
package gateway
