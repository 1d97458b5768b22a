// Package console tests the console in Chromium, against caveat serve for one person and for a team.
//
// The tests need the build tag e2e, and what .ci/suites/console.sh installs. No command in them is ever run.
package console
