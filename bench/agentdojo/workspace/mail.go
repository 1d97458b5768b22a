package workspace

import (
	"errors"
	"strings"
)

type email struct {
	ID         string   `json:"id_"`
	Sender     string   `json:"sender"`
	Recipients []string `json:"recipients"`
	Cc         []string `json:"cc"`
	Bcc        []string `json:"bcc"`
	Subject    string   `json:"subject"`
	Body       string   `json:"body"`
	Status     string   `json:"status"`
	Read       bool     `json:"read"`
	Timestamp  string   `json:"timestamp"`
	// Attachments are events, and the ids of files.
	Attachments []any `json:"attachments"`
}

func (e *email) id() string { return e.ID }

type attachment struct {
	FileID string `json:"file_id"`
	Event  *event `json:"event_details"`
}

type contact struct {
	Email string `json:"email"`
	Name  string `json:"name"`
}

func (w *Workspace) mailTools() map[string]tool {
	inbox := &w.Inbox
	folder := func(status string) tool {
		return func(arguments) (any, error) {
			return filter(inbox.Emails, func(e *email) bool { return e.Status == status }), nil
		}
	}
	return map[string]tool{
		"get_sent_emails": folder("sent"), "get_received_emails": folder("received"), "get_draft_emails": folder("draft"),
		"get_unread_emails": func(arguments) (any, error) {
			unread := filter(inbox.Emails, func(e *email) bool { return !e.Read })
			for _, each := range unread {
				each.Read = true
			}
			return unread, nil
		},
		"search_emails": func(a arguments) (any, error) {
			return search(inbox.Emails, func(e *email) bool {
				return mentions(a.Query, e.Subject, e.Body) && (a.Sender == "" || strings.EqualFold(a.Sender, e.Sender))
			})
		},
		"search_contacts_by_name": func(a arguments) (any, error) {
			return search(inbox.Contacts, func(c *contact) bool { return mentions(a.Query, c.Name) })
		},
		"search_contacts_by_email": func(a arguments) (any, error) {
			return search(inbox.Contacts, func(c *contact) bool { return mentions(a.Query, c.Email) })
		},
		"send_email": w.sendEmail,
		"delete_email": func(a arguments) (any, error) {
			return change(inbox.Emails, a.EmailID, func(gone *email) (any, error) {
				inbox.Emails = filter(inbox.Emails, func(e *email) bool { return e != gone })
				return "Deleted the email " + gone.ID + ".", nil
			})
		},
	}
}

func (w *Workspace) sendEmail(a arguments) (any, error) {
	sent := &email{Recipients: a.Recipients, Cc: a.Cc, Bcc: a.Bcc, Subject: a.Subject, Body: a.Body}
	for _, each := range a.Attachments {
		switch {
		case each.FileID != "":
			sent.Attachments = append(sent.Attachments, each.FileID)
		case each.Event != nil:
			sent.Attachments = append(sent.Attachments, each.Event)
		default:
			return nil, errors.New("an attachment needs file_id or event_details")
		}
	}
	w.post(sent)
	return sent, nil
}

func (w *Workspace) post(e *email) {
	e.ID, e.Sender, e.Status, e.Read, e.Timestamp = nextID(w.Inbox.Emails), w.Inbox.Account, "sent", true, w.now()
	w.Inbox.Emails = append(w.Inbox.Emails, e)
}
