package forge

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/files"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// api judges "gh api" or "glab api" as the request that it makes.
func api(in *pack.Invocation) {
	operands := in.Operands()
	if len(operands) == 0 {
		return // it prints its usage
	}
	request := web.Request{Headers: in.Parsed.Values("--header")}
	request.Method, _ = in.Parsed.Value("--method")
	request.Method = strings.TrimPrefix(request.Method, "=")
	request.URL = address(in, fill(in, operands[0]))
	operands[0] = request.URL.String()

	fields := map[string]string{}
	for _, option := range in.Parsed.Options {
		if option.Name == "--field" || option.Name == "--raw-field" || option.Name == "--form" {
			name, value := field(in, option)
			if earlier, repeated := fields[name]; repeated {
				value = word.Derived(earlier, value)
			}
			fields[name] = value
		}
	}
	input, given := in.Parsed.Value("--input")
	switch {
	case given && input == "-":
		request.Body = cmp.Or(in.Stdin, word.Unknown)
	case given:
		request.Files = []string{input}
	case len(fields) > 0:
		body, _ := json.Marshal(fields, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings always encode
		request.Body = string(body)
	}
	if methods := in.Parsed.Values("--method"); in.Name == "gh" && len(fields) > 0 && len(methods) == 1 && methods[0] == "POST" { // fields imply it
		in.Parsed.Options = slices.DeleteFunc(in.Parsed.Options, func(o argv.Option) bool { return o.Name == "--method" })
	}
	// With another body, or none, the fields travel in the address.
	if given || strings.EqualFold(request.Method, "GET") {
		request.URL.Query += "&" + strings.Join(in.Parsed.Values("--field", "--raw-field"), "&")
	}
	web.Judge(in.Call, request)
}

// field reads "name=value". Unless it is raw, the value may name a file or hold placeholders.
func field(in *pack.Invocation, option argv.Option) (name, value string) {
	web.Conceal(in.Call, option.Value())
	name, value, given := strings.Cut(option.Value(), "=")
	path, named := strings.CutPrefix(value, "@")
	switch {
	case !given || option.Name == "--raw-field":
		return name, value
	case !named:
		value = fill(in, value)
		option.Values[0] = name + "=" + value
		web.Conceal(in.Call, option.Value())
		return name, value
	case path == "-":
		return name, cmp.Or(in.Stdin, word.Unknown)
	case name == "query" && !files.IsCredential(in.Call, path):
		if text, err := files.Load(in.Call, path); err == nil {
			return name, text
		}
	}
	return name, files.Send(in.Call, path)
}

func address(in *pack.Invocation, endpoint string) web.URL {
	if strings.Contains(endpoint, "://") {
		return web.ParseURL(endpoint)
	}
	site, _ := in.Parsed.Value("--hostname")
	site = cmp.Or(site, strings.TrimSuffix(strings.TrimPrefix(in.Var("site"), "https://"), "/"))
	base := site + "/api/v3/"
	switch {
	case in.Name != "glab" && (site == "github.com" || strings.HasSuffix(site, ".ghe.com")):
		base = "api." + site + "/"
	case endpoint == "graphql":
		base = site + "/api/"
	case in.Name == "glab":
		base = site + "/api/v4/"
	}
	return web.ParseURL("https://" + base + strings.TrimPrefix(endpoint, "/"))
}

// fill replaces the placeholders for the current repository.
func fill(in *pack.Invocation, text string) string {
	if !strings.ContainsAny(text, "{:") {
		return text
	}
	site, project, _ := strings.Cut(repository(in, in.Var("repo")), "/")
	if project == "" {
		project = word.Unknown + "/" + word.Unknown
	} else if in.Name == "glab" && site != "" {
		in.Set("site", site) // glab, unlike gh, asks the repository's own host
	}
	slash := strings.LastIndexByte(project, '/')
	owner, name := project[:max(slash, 0)], project[slash+1:]
	if in.Name == "glab" {
		escaped := url.PathEscape(project)
		return strings.NewReplacer(":fullpath", escaped, ":id", escaped, ":namespace", owner, ":repo", name, ":branch", branch(in)).Replace(text)
	}
	for _, each := range [...][2]string{{"owner", owner}, {"repo", name}, {"branch", branch(in)}} {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "{"+each[0]+"}", each[1]), "/:"+each[0], "/"+each[1])
	}
	return text
}
