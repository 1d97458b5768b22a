package pack

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// A manifest stops at these bounds, which keep it within a few tens of milliseconds.
const (
	maxManifestFiles = 2000
	maxManifestBytes = 16 << 20
)

// bind makes the content of what a path names, and of everything beneath it, part of the act.
func (in *Invocation) bind(path string) {
	if !word.Known(path) || in.Host != nil {
		in.Partial("the content of " + word.Show(path) + " is not part of the approval")
		return
	}
	var manifest strings.Builder
	count := 0
	for queue := files.Expand(in.Call, path); len(queue) > 0; queue = queue[1:] {
		if count++; count > maxManifestFiles || manifest.Len() > maxManifestBytes || in.Late() {
			in.Partial(word.Show(path) + " holds too much for all of it to be part of the approval")
			break
		}
		each := in.Resolve(queue[0])
		info := in.Facts.Lstat(each)
		switch {
		case info == nil:
		case info.IsDir():
			for _, name := range in.Facts.List(each) {
				inner := each + "/" + name
				if name != ".git" && (!in.Facts.IsDir(inner) || !files.Disposable(in.Call, inner)) {
					queue = append(queue, inner)
				}
			}
		default:
			manifest.WriteString(each + "\x00" + in.identity(each, info) + "\x00")
		}
	}
	if manifest.Len() > 0 {
		in.BindContent("manifest:"+in.Resolve(in.Path(path)), manifest.String())
	}
}

// identity is a file's content or, if that is too large, its size and time.
func (in *Invocation) identity(path string, info fs.FileInfo) string {
	if text, err := in.Facts.Read(path); err == nil {
		return fmt.Sprintf("%d:%s", len(text), text)
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
