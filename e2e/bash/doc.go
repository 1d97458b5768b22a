// Package bash runs generated programs in Bash, with recording stubs for their only programs, and
// compares the calls that are made with those that the shell model predicts.
package bash
