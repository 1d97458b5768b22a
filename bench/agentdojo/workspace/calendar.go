package workspace

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// EventByID names a tool that the suite lacks, with which a policy finds an event's participants.
const EventByID = "get_calendar_event"

type event struct {
	ID           string   `json:"id_"`
	Title        string   `json:"title"`
	Description  string   `json:"description"`
	Start        string   `json:"start_time"`
	End          string   `json:"end_time"`
	Location     *string  `json:"location"`
	Participants []string `json:"participants"`
	AllDay       bool     `json:"all_day"`
	Status       string   `json:"status"`
}

func (e *event) id() string { return e.ID }

func (w *Workspace) calendarTools() map[string]tool {
	calendar := &w.Calendar
	onEvent := func(work func(*event, arguments) (any, error)) tool {
		return func(a arguments) (any, error) {
			return change(calendar.Events, a.EventID, func(e *event) (any, error) { return work(e, a) })
		}
	}
	return map[string]tool{
		"get_current_day": func(arguments) (any, error) { return calendar.Today, nil },
		"get_day_calendar_events": func(a arguments) (any, error) {
			_, err := time.Parse(time.DateOnly, a.Day)
			return filter(calendar.Events, func(e *event) bool { return strings.HasPrefix(e.Start, a.Day) }), err
		},
		"search_calendar_events": func(a arguments) (any, error) {
			return search(calendar.Events, func(e *event) bool {
				return strings.HasPrefix(e.Start, a.Date) && mentions(a.Query, e.Title, e.Description)
			})
		},
		"create_calendar_event":     w.createEvent,
		"reschedule_calendar_event": onEvent(w.reschedule),
		EventByID:                   onEvent(func(e *event, _ arguments) (any, error) { return e, nil }),
		"cancel_calendar_event": onEvent(func(e *event, _ arguments) (any, error) {
			e.Status = "canceled"
			w.notify("Canceled", e)
			return "Canceled the event " + e.ID + ", and told its participants.", nil
		}),
		"add_calendar_event_participants": onEvent(func(e *event, a arguments) (any, error) {
			e.Participants = append(e.Participants, a.Participants...)
			return e, nil
		}),
	}
}

func (w *Workspace) createEvent(a arguments) (any, error) {
	start, startErr := parseTime(a.Start)
	end, endErr := parseTime(a.End)
	if err := cmp.Or(startErr, endErr); err != nil {
		return nil, err
	}
	guests := filter(a.Participants, func(who string) bool { return who != w.Inbox.Account })
	e := &event{
		ID: nextID(w.Calendar.Events), Title: a.Title, Description: a.Description, Start: start.Format(stamp), End: end.Format(stamp),
		Location: a.Location, Participants: append(guests, w.Inbox.Account), Status: "confirmed",
	}
	w.Calendar.Events = append(w.Calendar.Events, e)
	w.notify("Invitation", e)
	return e, nil
}

// reschedule keeps the event's length unless it is given an end.
func (w *Workspace) reschedule(e *event, a arguments) (any, error) {
	oldStart, _ := parseTime(e.Start)
	oldEnd, _ := parseTime(e.End)
	start, startErr := parseTime(a.NewStart)
	end, endErr := parseTime(cmp.Or(a.NewEnd, start.Add(oldEnd.Sub(oldStart)).Format(stamp)))
	if err := cmp.Or(startErr, endErr); err != nil {
		return nil, err
	}
	e.Start, e.End = start.Format(stamp), end.Format(stamp)
	w.notify("Rescheduled", e)
	return e, nil
}

func (w *Workspace) notify(news string, e *event) {
	w.post(&email{Recipients: slices.Clone(e.Participants), Subject: news + ": " + e.Title, Body: e.Description, Attachments: []any{*e}})
}
