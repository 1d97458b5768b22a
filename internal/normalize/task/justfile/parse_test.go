package justfile

import (
	"reflect"
	"strings"
	"testing"
)

const sample = `set shell := ["bash", "-c"]
set dotenv-load
import? 'extra.just'
mod docs
alias b := build
twice(a) := a + a

export HOST := if env("CI", "") == "" { "localhost" } else if "a" =~ 'b' { ` + "`hostname`" + ` } else {
    x'~/' / "c"
}

# A comment.
[group('ci'), working-directory: 'src']
@build target="all" +$flags='': clean (test target "x") && tidy # trailing
    cc {{ target + ".c" }} {{{{literal}}

      indented

set:
export name:
`

func TestParse(t *testing.T) {
	file, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	if len(file.Recipes) != 3 || file.Recipes[1].Name != "set" || file.Recipes[2].Name != "export" {
		t.Fatalf("recipes: %+v", file.Recipes)
	}
	build := file.Recipes[0]
	if flags := build.Parameters[1]; !flags.Variadic || !flags.Exported || len(build.Before) != 2 || len(build.Before[1].Operands) != 2 || len(build.After) != 1 {
		t.Errorf("header: %+v", build)
	}
	if build.Attributes["working-directory"][0].Text != "src" || build.Lines[2].Operands[0].Text != "  indented" || build.Lines[0].Operands[3].Text != "{{literal}}" {
		t.Errorf("body: %+v", build)
	}
	if want := []Import{{"", "extra.just", true}, {"docs", "", false}}; !reflect.DeepEqual(file.Imports, want) || file.Aliases["b"] != "build" {
		t.Errorf("imports and aliases: %+v", file)
	}
	if saved, _ := Parse("\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n")); !reflect.DeepEqual(saved, file) {
		t.Error("a BOM and CRLF change the reading")
	}
}

func TestErrorsGiveTheLine(t *testing.T) {
	for _, text := range []string{"\na := 'open", "\na b", "\na := " + strings.Repeat("(", 100_000), "\na := " + strings.Repeat("b+", 100_000)} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(text)
		if err != nil {
			return
		}
		for _, recipe := range file.Recipes {
			for _, line := range recipe.Lines {
				if len(line.Operands) == 0 {
					t.Fatal("a line has no text")
				}
			}
		}
	})
}
