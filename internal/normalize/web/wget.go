package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Wget judges a call of wget.
func Wget(c *call.Call) {
	args := c.Parse(&wgetGrammar)
	if commands := args.Values("--execute"); len(commands) > 0 {
		c.Respell(append([]string{"?"}, c.Args...)) // they compete with the options around them
		args = wgetGrammar.Parse(slices.Concat(wgetCommands(commands), c.Args))
	} else {
		respellWget(c, args)
	}
	if args.Has("--help", "--version") || len(args.Operands) == 0 && !args.Has("--input-file") {
		c.Observe("help")
		return
	}
	r := Request{
		Headers: args.Values("--header", "--user-agent", "--referer"),
		Body:    strings.Join(args.Values("--post-data", "--body-data"), "&"),
		Files:   args.Values("--post-file", "--body-file"),
	}
	if r.Method, _ = args.Value("--method"); args.Has("--post-data") {
		r.Method = cmp.Or(r.Method, "POST")
	}
	for _, password := range args.Values("--password", "--http-password", "--ftp-password", "--proxy-password") {
		r.Headers = append(r.Headers, "Authorization: "+password)
	}
	for _, path := range args.Values("--output-file", "--save-cookies", "--rejected-log") {
		if path != "-" {
			files.Write(c, path, files.Replace, word.Network)
		}
	}
	for _, path := range args.Values("--append-output") {
		files.Write(c, path, files.Append, word.Network)
	}
	for _, program := range args.Values("--use-askpass") {
		c.Exec(call.Child{Args: []string{program}, Captured: true})
	}
	addresses := args.Operands
	for _, path := range args.Values("--input-file") {
		if path != "-" {
			files.Read(c, path)
		}
		addresses = append(addresses, word.Data)
	}
	for _, address := range addresses {
		if c.Late() {
			return
		}
		r.URL = ParseURL(address)
		saveWget(c, args, r.URL, Judge(c, r))
	}
}

// wgetCommands spells wgetrc commands, such as "post_file = x", as the options they stand for.
func wgetCommands(commands []string) []string {
	var options []string
	for _, command := range commands {
		name, value, _ := strings.Cut(command, "=")
		name = strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
		for option := range strings.FieldsSeq("post-data post-file body-data body-file method header output-document use-askpass") {
			if name == strings.ReplaceAll(option, "-", "") {
				options = append(options, "--"+option+"="+strings.TrimSpace(value))
			}
		}
	}
	return options
}

func saveWget(c *call.Call, args *argv.Args, u URL, response string) {
	path, named := args.Value("--output-document")
	dir, _ := args.Value("--directory-prefix")
	dir = cmp.Or(dir, ".") + "/"
	switch {
	case args.Has("--spider", "--delete-after"):
	case path == "-":
		c.Print(response)
	case named:
		files.Write(c, path, files.Replace, response)
	case args.Has("--recursive", "--mirror", "--page-requisites", "--force-directories") && !args.Has("--no-directories", "--no-host-directories"):
		files.MakeDir(c, dir+savedName(URL{Path: u.Authority()}, true), response)
	case args.Has("--timestamping"):
		files.Write(c, dir+savedName(u, false), files.Replace, response)
	default: // it numbers the new file, and so loses nothing
		files.Write(c, dir+savedName(u, args.Has("--content-disposition")), files.Append, response)
	}
}
