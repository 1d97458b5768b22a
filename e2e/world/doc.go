// Package world gives end-to-end tests the built program, a throw-away home, and a person at a terminal.
//
// The tests need the build tag e2e and the programs that their scripts in .ci/suites install.
package world
