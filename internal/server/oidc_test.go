package server

import "testing"

func TestRoles(t *testing.T) {
	provider := &Provider{Administrators: []string{"Kim@example.com", "sub:7"}, Approvers: []string{"group:on-call"}, Viewers: []string{"*@example.com"}}
	for _, test := range []struct {
		claims object
		want   string
	}{
		{object{"email": "kim@EXAMPLE.com", "email_verified": true}, administrator},
		{object{"email": "\u212Aim@example.com", "email_verified": true}, viewer},
		{object{"email": "kim@example.com"}, ""},
		{object{"email": "kim@example.com", "email_verified": false, "groups": "on-call"}, approver},
		{object{"email": "kim@notexample.com", "email_verified": true, "groups": []any{"on-call-2", 1}}, ""},
		{object{"email": "sub:7", "email_verified": true}, ""},
	} {
		if got := provider.roleOf(personOf("1", test.claims, "groups")); got != test.want {
			t.Errorf("%v: got %q, want %q", test.claims, got, test.want)
		}
	}
}
