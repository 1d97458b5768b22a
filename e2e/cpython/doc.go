// Package cpython runs the same programs as plans and in CPython, and compares what they print.
package cpython
