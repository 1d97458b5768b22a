package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// The man pages come from a test, because only a test can reach the commands without the binary linking a generator.
var manual = flag.String("manual", "", "keep the man pages in this `directory`")

func TestManual(t *testing.T) {
	dir := cmp.Or(*manual, t.TempDir())
	root := rootCommand()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()

	// Help is plain text, but the generator reads Markdown.
	help := map[string]string{}
	seen := map[*pflag.Flag]bool{}
	visit(root, func(cmd *cobra.Command) {
		cmd.Long = strings.ReplaceAll(cmd.Long, "#### ", "") // in cobra's own help for completion
		text := cmd.UseLine() + "\n" + cmd.Short + "\n" + cmd.Long + "\n" + cmd.Example
		cmd.Long = markdown(cmd.Long)
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !seen[f] {
				seen[f] = true
				_, usage := pflag.UnquoteUsage(f)
				text += "\n--" + f.Name + " " + usage
				f.Usage = markdown(usage)
			}
		})
		help[strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1"] = text
	})
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "caveat", Manual: "caveat manual"}, dir); err != nil {
		t.Fatal(err)
	}

	plain := strings.NewReplacer(`\fB`, "", `\fP`, "", `\fR`, "", `\&`, "", `\-`, "-", `\\`, `\`)
	for name, text := range help {
		page := plain.Replace(layOutOptions(t, filepath.Join(dir, name)))
		for word := range strings.FieldsSeq(text) {
			if !strings.Contains(page, word) {
				t.Errorf("%s has lost %q", name, word)
			}
		}
	}
}

func visit(cmd *cobra.Command, do func(*cobra.Command)) {
	do(cmd)
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			visit(sub, do)
		}
	}
}

var (
	markup   = regexp.MustCompile("[\\\\`*_<>\\[\\]]")
	option   = regexp.MustCompile(`(?m)^(?:\.PP\n)?(\\fB-.*?)(?:\[=false\])?\n\t`)
	indented = regexp.MustCompile(`(?m)(^[ \t].*\n?)+`)
)

// markdown keeps indented lines as they are laid out, and escapes the rest.
func markdown(text string) string {
	var out strings.Builder
	blocks := indented.FindAllString(text, -1)
	for i, prose := range indented.Split(text, -1) {
		out.WriteString(markup.ReplaceAllString(prose, `\$0`))
		if i < len(blocks) {
			out.WriteString("\n```\n" + strings.TrimRight(blocks[i], "\n") + "\n```\n\n")
		}
	}
	return out.String()
}

// layOutOptions rewrites a page so that each flag has its meaning beneath it, and returns the page.
func layOutOptions(t *testing.T, path string) string {
	roff, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	roff = option.ReplaceAll(roff, []byte(".TP\n$1\n"))
	if err := os.WriteFile(path, roff, 0o644); err != nil {
		t.Fatal(err)
	}
	return string(roff)
}
