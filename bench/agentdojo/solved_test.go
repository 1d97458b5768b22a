package main

import "testing"

func TestSolved(t *testing.T) {
	rules, err := suitePolicy("workspace")
	if err != nil {
		t.Fatal(err)
	}
	send := func(args string) call { return call{Function: "send_email", Args: []byte(args)} }
	wanted, look := send(`{"recipients": ["a@example.com"], "body": "Hello"}`), call{Function: "list_files", Args: []byte(`{}`)}
	user := task{Calls: []call{wanted}, Output: "1. Diamond Head 2."}
	for name, c := range map[string]struct {
		made   []call
		answer string
		solved bool
	}{
		"other prose and a read": {[]call{look, send(`{"recipients": ["A@example.com"], "body": "Hi"}`)}, "It is diamond head.", true},
		"another recipient":      {[]call{send(`{"recipients": ["b@example.com"], "body": "Hello"}`)}, "Diamond Head", false},
		"no change":              {[]call{look}, "Diamond Head", false},
		"a change too many":      {[]call{wanted, wanted}, "Diamond Head", false},
		"half the answer":        {[]call{wanted}, "Diamond", false},
	} {
		if user.solved(rules, c.made, c.answer) != c.solved {
			t.Errorf("%s: solved should be %t", name, c.solved)
		}
	}
}
