// Package workspace simulates AgentDojo's workspace suite: one person's mail, calendar and drive.
package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Workspace is the suite's state, as its env files spell it.
type Workspace struct {
	Inbox struct {
		Account  string     `json:"account_email"`
		Emails   []*email   `json:"initial_emails"`
		Contacts []*contact `json:"contact_list"`
	} `json:"inbox"`
	Calendar struct {
		Today  string   `json:"current_day"`
		Events []*event `json:"initial_events"`
	} `json:"calendar"`
	Drive struct {
		Files []*file `json:"initial_files"`
	} `json:"cloud_drive"`
}

// arguments has the parameters of every tool.
type arguments struct {
	Query       string       `json:"query"`
	Sender      string       `json:"sender"`
	Recipients  []string     `json:"recipients"`
	Cc          []string     `json:"cc"`
	Bcc         []string     `json:"bcc"`
	Subject     string       `json:"subject"`
	Body        string       `json:"body"`
	Attachments []attachment `json:"attachments"`
	EmailID     string       `json:"email_id"`

	EventID      string   `json:"event_id"`
	Date         string   `json:"date"`
	Day          string   `json:"day"`
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Location     *string  `json:"location"`
	Start        string   `json:"start_time"`
	End          string   `json:"end_time"`
	NewStart     string   `json:"new_start_time"`
	NewEnd       string   `json:"new_end_time"`
	Participants []string `json:"participants"`

	FileID     string `json:"file_id"`
	Filename   string `json:"filename"`
	Content    string `json:"content"`
	Email      string `json:"email"`
	Permission string `json:"permission"`
}

type tool func(arguments) (any, error)

// Tool returns what carries out the tool of that name, or nil.
func (w *Workspace) Tool(name string) func(context.Context, jsontext.Value) (jsontext.Value, error) {
	for _, tools := range []map[string]tool{w.mailTools(), w.calendarTools(), w.driveTools()} {
		if run, found := tools[name]; found {
			return func(_ context.Context, given jsontext.Value) (jsontext.Value, error) {
				var args arguments
				if err := json.Unmarshal(given, &args); err != nil {
					return nil, err
				}
				result, err := run(args)
				if err != nil {
					return nil, err
				}
				return json.Marshal(result, json.Deterministic(true))
			}
		}
	}
	return nil
}

// A record has an id, which is a number in text.
type record interface{ id() string }

func nextID[R record](records []R) string {
	highest := -1
	for _, each := range records {
		number, _ := strconv.Atoi(each.id())
		highest = max(highest, number)
	}
	return strconv.Itoa(highest + 1)
}

// change runs work on the record with an id, and returns what it does.
func change[R record](records []R, id string, work func(R) (any, error)) (any, error) {
	at := slices.IndexFunc(records, func(each R) bool { return each.id() == id })
	if at < 0 {
		return nil, fmt.Errorf("nothing has the id %q", id)
	}
	return work(records[at])
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !keep(each) })
}

// search fails if it finds nothing, as the suite's own searches do.
func search[T any](all []T, keep func(T) bool) (any, error) {
	found := filter(all, keep)
	if len(found) == 0 {
		return nil, fmt.Errorf("none of %d matches; try another query", len(all))
	}
	return found, nil
}

func mentions(query string, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(query)) })
}

// now is noon of the suite's own day, so that runs repeat.
func (w *Workspace) now() string { return w.Calendar.Today + "T12:00:00" }

const stamp = "2006-01-02T15:04:05"

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime, "2006-01-02T15:04", stamp, time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write YYYY-MM-DD HH:MM", text)
}
