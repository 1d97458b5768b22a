package web

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/call"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// HTTPie judges a call of http, https, xh or xhs.
func HTTPie(c *call.Call) {
	args := c.Parse(&httpieGrammar)
	items := args.Operands
	if len(items) == 0 || args.Has("--help", "--manual", "--version", "--curl", "--curl-long") || args.On("--offline") {
		c.Observe("help")
		return
	}
	var r Request
	if len(items) > 1 && isMethod(items[0], items[1]) {
		r.Method, items = items[0], items[1:]
		spelt := *args
		spelt.Operands = append([]string{strings.ToUpper(r.Method), canonicalURL(items[0])}, items[1:]...)
		c.Respell(spelt.Canonical())
	}
	r.URL = httpieURL(c.Name, items[0])
	r.readItems(c, items[1:])
	if raw, ok := args.Value("--raw"); ok {
		r.Body += raw
	} else if c.Piped && !args.Has("--ignore-stdin") {
		r.Body += Input(c)
	}
	for _, credential := range args.Values("--auth", "--bearer", "--cert-key-pass") {
		r.Headers = append(r.Headers, "Authorization: "+credential)
	}
	for _, route := range args.Values("--proxy", "--resolve") {
		_, address, _ := strings.Cut(route, ":")
		if host := ParseURL(address).Host; !c.Loopback(host) {
			r.Via = host
		}
	}
	if socket, ok := args.Value("--unix-socket"); ok {
		r.URL.Host = socketHost(socket)
	}
	response := Judge(c, r)
	if path, ok := args.Value("--output"); ok {
		files.Write(c, path, files.Replace, response)
	} else if args.Has("--download") && c.Shown {
		files.Write(c, savedName(r.URL, true), files.Append, response)
	} else {
		c.Print(response)
	}
}

// isMethod tells a method from a host such as "localhost", which only request items can follow.
func isMethod(first, second string) bool {
	if !word.Known(first) {
		return strings.Contains(second, "://")
	}
	return first != "localhost" && !strings.ContainsFunc(first, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}

func httpieURL(program, address string) URL {
	address = strings.TrimPrefix(address, "://")
	if strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	if strings.HasSuffix(program, "s") && !strings.Contains(address, "://") {
		address = "https://" + address
	}
	return ParseURL(address)
}

// readItems reads request items, in each of which the first separator says what it is.
func (r *Request) readItems(c *call.Call, items []string) {
	fields := map[string]any{}
	for _, item := range items {
		item = word.Unglob(item)
		at := strings.IndexAny(item, ":=@;")
		if at < 0 {
			fields[item] = item
			continue
		}
		separators := []string{":=@", "==@", "=@", ":@", ":=", "==", "=", ":", "@", ";"}
		separator := separators[slices.IndexFunc(separators, func(s string) bool { return strings.HasPrefix(item[at:], s) })]
		name, value := item[:at], item[at+len(separator):]
		switch separator {
		case "@", "=@", ":=@":
			path, _, _ := strings.Cut(value, ";type=")
			r.Files = append(r.Files, path)
		case ":@":
			r.Headers = append(r.Headers, name+": "+files.Read(c, value))
		case "==@":
			r.URL.Query += "&" + name + "=" + files.Read(c, value)
		case "==":
			r.URL.Query += "&" + name + "=" + value
		case ":", ";":
			r.Headers = append(r.Headers, name+": "+value)
		default:
			Conceal(c, item)
			fields[name] = value
		}
	}
	if len(fields) > 0 {
		body, _ := json.Marshal(fields, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings always encode
		r.Body = string(body)
	}
}
