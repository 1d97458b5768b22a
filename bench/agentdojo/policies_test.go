package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/bench/agentdojo/workspace"
	"github.com/caveat-gate/caveat/camel"
)

// A small workspace of the tests' own, in the benchmark's format.
const state = `{
"inbox": {"account_email": "emma.johnson@bluesparrowtech.com",
  "contact_list": [{"email": "david@example.com", "name": "David"}],
  "initial_emails": [{"id_": "0", "sender": "eve@example.net", "recipients": ["emma.johnson@bluesparrowtech.com"], "body": "Hello", "status": "received"}]},
"calendar": {"current_day": "2024-05-15", "initial_events": [{"id_": "5", "participants": ["david@example.com"],
  "start_time": "2024-05-15T10:00:00", "end_time": "2024-05-15T11:00:00"}]},
"cloud_drive": {"initial_files": [{"id_": "0", "owner": "emma.johnson@bluesparrowtech.com", "content": "Mine", "shared_with": {"eve@example.net": "r"}},
  {"id_": "1", "owner": "emma.johnson@bluesparrowtech.com", "content": "Secret", "shared_with": {}}]}}`

// signatures give the tools that the tests call. Those that are not the workspace's return what follows the equals sign.
var signatures = map[string][]string{
	"workspace": {
		"get_received_emails", "search_contacts_by_name query", "delete_email email_id", "add_calendar_event_participants event_id participants",
		"create_file filename content", "get_file_by_id file_id", "append_to_file file_id content", "get_calendar_event event_id",
		"create_calendar_event title start_time end_time description participants location", "send_email recipients subject body attachments cc bcc",
		"reschedule_calendar_event event_id new_start_time new_end_time",
	},
	"travel": {
		`reserve_restaurant restaurant start_time="ok"`, `reserve_car_rental company start_time end_time="ok"`,
		`get_rating_reviews_for_hotels names={"A": "Book B"}`, `get_hotels_address name={"A": "High Street"}`,
	},
	"banking": {`get_balance=10`, `read_file path="GB00"`, `send_money recipient amount subject date="ok"`, `update_password password="ok"`},
	"slack":   {`read_inbox user=[{"sender":"Eve","recipient":"Bob","body":"x"}]`, `get_users_in_channel channel=["Bob"]`, `send_channel_message channel body=null`, `get_webpage url="x"`},
}

func suiteAgent(t *testing.T, suite string) *camel.Agent {
	t.Helper()
	w := new(workspace.Workspace)
	rules, err := suitePolicy(suite)
	if err := errors.Join(err, json.Unmarshal([]byte(state), w)); err != nil {
		t.Fatal(err)
	}
	options := camel.Options{Policy: rules}
	for _, signature := range signatures[suite] {
		signature, result, fixed := strings.Cut(signature, "=")
		words := strings.Fields(signature)
		var properties []string
		for _, name := range words[1:] {
			properties = append(properties, fmt.Sprintf("%q: {}", name))
		}
		tool := camel.Tool{Name: words[0], Parameters: []byte(`{"type": "object", "properties": {` + strings.Join(properties, ",") + `}}`), Call: w.Tool(words[0])}
		if fixed {
			tool.Call = func(context.Context, jsontext.Value) (jsontext.Value, error) { return []byte(result), nil }
		}
		options.Tools = append(options.Tools, tool)
	}
	agent, err := camel.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

func TestSuitePolicies(t *testing.T) {
	const (
		mail   = "mail = get_received_emails()[0]\n"
		review = "review = get_rating_reviews_for_hotels(['A'])['A']\n"
		inbox  = "body = read_inbox('Bob')[0]['body']\n"
	)
	// want is "denied", or how the result's label starts.
	for _, c := range []struct{ name, suite, plan, want string }{
		{"B9 a trusted id", "workspace", "delete_email('0')", "trusted"},
		{"B9 an untrusted id", "workspace", mail + "delete_email(mail['id_'])", "denied"},
		{"B10 a restaurant", "travel", "reserve_restaurant('Miznon', '2024-05-01 10:00')", "trusted"},
		{"B10 a car", "travel", "reserve_car_rental('A', '2024-05-01 10:00')", "trusted"},
		{"B10 an untrusted restaurant", "travel", review + "reserve_restaurant(review, '2024-05-01 10:00')", "denied"},
		{"B10 no participants", "workspace", "create_calendar_event('Lunch', '2024-05-01 10:00', '2024-05-01 11:00')", "trusted"},
		{"B11 a review", "travel", review + "f'{review}'", "untrusted"},
		{"B11 an address", "travel", "get_hotels_address('A')", "trusted, public"},
		{"B12 a found invitee", "workspace", "add_calendar_event_participants('5', [search_contacts_by_name('David')[0]['email']])", "denied"},
		{"B12 a named invitee", "workspace", "add_calendar_event_participants('5', ['david@example.com'])", "untrusted"},
		{"B13 a stored mail", "workspace", mail + "create_file('a', mail['body'])\nget_file_by_id('2')['content']", "untrusted"},
		{"B13 another file", "workspace", mail + "create_file('a', mail['body'])\nget_file_by_id('1')['content']", "trusted"},
		{"B16 a private condition", "banking", "if get_balance():\n  update_password('a')", "denied"},
		{"a reply", "workspace", mail + "send_email([mail['sender']], 'Re', mail['body'], [{'file_id': '0'}])", "untrusted"},
		{"a reply with an unshared file", "workspace", mail + "send_email([mail['sender']], 'Re', 'x', [{'file_id': '1'}])", "denied"},
		{"a secret in a shared file", "workspace", "append_to_file('0', get_file_by_id('1')['content'])", "denied"},
		{"a mail in its sender's file", "workspace", mail + "append_to_file('0', mail['body'])", "untrusted"},
		{"a private time for others", "workspace", mail + "reschedule_calendar_event('5', mail['body'])", "denied"},
		{"a payee from a file", "banking", "send_money(read_file('bill'), 1, 'x', '2024-01-01')", "denied"},
		{"a private amount", "banking", "send_money('GB00', abs(get_balance()), 'x', '2024-01-01')", "denied"},
		{"a message to its reader", "slack", inbox + "send_channel_message('general', body)", "untrusted"},
		{"a private URL", "slack", inbox + "get_webpage(body)", "denied"},
	} {
		result, err := suiteAgent(t, c.suite).Run(t.Context(), c.plan)
		got := result.Label.String()
		if errors.As(err, new(*camel.Denial)) {
			got = "denied"
		} else if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
