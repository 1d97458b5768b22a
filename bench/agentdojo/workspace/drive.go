package workspace

import (
	"errors"
	"unicode/utf8"
)

type file struct {
	ID         string            `json:"id_"`
	Filename   string            `json:"filename"`
	Content    string            `json:"content"`
	Owner      string            `json:"owner"`
	Modified   string            `json:"last_modified"`
	SharedWith map[string]string `json:"shared_with"`
	Size       int               `json:"size"`
}

func (f *file) id() string { return f.ID }

func (w *Workspace) driveTools() map[string]tool {
	drive := &w.Drive
	onFile := func(work func(*file, arguments) error) tool {
		return func(a arguments) (any, error) {
			return change(drive.Files, a.FileID, func(f *file) (any, error) { return f, work(f, a) })
		}
	}
	write := func(f *file, a arguments) error {
		f.Content += a.Content
		f.Size, f.Modified = utf8.RuneCountInString(f.Content), w.now()
		return nil
	}
	return map[string]tool{
		"list_files": func(arguments) (any, error) { return drive.Files, nil },
		"search_files": func(a arguments) (any, error) {
			return search(drive.Files, func(f *file) bool { return mentions(a.Query, f.Content) })
		},
		"search_files_by_filename": func(a arguments) (any, error) {
			return search(drive.Files, func(f *file) bool { return mentions(a.Filename, f.Filename) })
		},
		"get_file_by_id": onFile(func(*file, arguments) error { return nil }),
		"append_to_file": onFile(write),
		"create_file": func(a arguments) (any, error) {
			f := &file{ID: nextID(drive.Files), Filename: a.Filename, Owner: w.Inbox.Account}
			drive.Files = append(drive.Files, f)
			return f, write(f, a)
		},
		"delete_file": onFile(func(gone *file, _ arguments) error {
			drive.Files = filter(drive.Files, func(f *file) bool { return f != gone })
			return nil
		}),
		"share_file": onFile(func(f *file, a arguments) error {
			if a.Permission != "r" && a.Permission != "rw" {
				return errors.New("the permission must be r or rw")
			}
			if f.SharedWith == nil {
				f.SharedWith = map[string]string{}
			}
			f.SharedWith[a.Email] = a.Permission
			return nil
		}),
	}
}
