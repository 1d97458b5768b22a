package cloud

import (
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/internal/normalize/argv"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/web"
)

// stripe judges "stripe RESOURCE VERB [ID]" and "stripe METHOD PATH" as the request that they make.
func stripe(in *pack.Invocation) {
	words, id := in.Words(), in.Operands()
	resource, verb := words[:len(words)-1], words[len(words)-1]
	request := web.Request{Method: "POST"}
	switch {
	case len(resource) == 0:
		request.Method, resource, id = verb, []string{strings.TrimPrefix(strings.TrimPrefix(strings.Join(id, "/"), "/"), "v1/")}, nil
	case verb == "delete", verb == "cancel" && resource[0] == "subscriptions":
		request.Method = "DELETE"
	case verb != "create" && verb != "update":
		id = append(slices.Clone(id), strings.TrimSuffix(verb, "_invoice"))
	}
	request.URL = web.ParseURL("https://api.stripe.com/v1/" + strings.Join(slices.Concat(resource, id), "/"))

	if len(words) > 1 {
		dataAsFlags(in.Parsed)
	}
	var fields []string
	for _, option := range in.Parsed.Options {
		switch {
		case option.Name == "--api-key":
			request.Headers = []string{"Authorization: Bearer " + option.Value()}
		case option.Name == "--data":
			fields = append(fields, option.Value())
		case len(option.Values) > 0:
			fields = append(fields, strings.ReplaceAll(strings.TrimLeft(option.Name, "-"), "-", "_")+"="+option.Value())
		}
	}
	if _, overridden := in.Shell.Getenv("STRIPE_API_KEY"); overridden || in.Parsed.Has("--live") {
		request.Headers = nil // the key given might not be the one used
	}
	slices.Sort(fields)
	request.Body = strings.Join(fields, "&")
	web.Judge(in.Call, request)
	in.Done()
}

// dataAsFlags spells "-d amount=5" as "--amount 5", for common fields that are given once.
func dataAsFlags(args *argv.Args) {
	for _, field := range [...]string{"amount", "charge", "currency", "customer", "description", "destination", "payment_intent", "reason"} {
		flag := "--" + strings.ReplaceAll(field, "_", "-")
		sets := func(o argv.Option) bool { return o.Name == "--data" && strings.HasPrefix(o.Value(), field+"=") }
		if i := slices.IndexFunc(args.Options, sets); i >= 0 && !args.Has(flag) && !slices.ContainsFunc(args.Options[i+1:], sets) {
			args.Options[i].Name, args.Options[i].Values = flag, []string{args.Options[i].Value()[len(field)+1:]}
		}
	}
}
