package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

// After each arrow are the arguments that Bash gives t in its last call.
const bashArguments = `unset u; t "${u:-'p q'}" → 'p q'
	unset u; y='q r'; t ${u:-p $y} ${u:-p\ q} → p|q|r|p q
	a=(p q r); set -- p q r; t "${a[*]:1}" "${*:2}" → q r|q r
	x=p; xa=q; xb=r; t $x{a,b} → q|r
	t {,} p{,} → p|p
	IFS=' :'; x='p : q::r'; t $x → p|q||r
	unset IFS; x='p q'; t $x → p|q
	IFS=:; set -- p '' q; t $@ → p||q
	IFS=:; bash -c 'x="p:q r"; t $x' → p:q|r
	x=; set --; t p "$x$@" → p
	x=p; export x=q y=$x; t $y → p
	x=p; f() { x=q; local x=r; }; f; t $x → q
	x=p; f() { false && local x; x=q; }; f; t $x → q
	x=p; f() { (local x; t a$x); }; f → a
	y='p\q'; x=pq; t "a${x#$y}" → a
	IFS= read -r x <<< ' p ' && t "a${x}b" → a p b
	read x <<< '' && t "a$x" → a
	x=p; : $(trap 't $x' EXIT; x=q) → q`

func TestArgumentsAreThoseOfBash(t *testing.T) {
	p := gatetest.New(t)
	for line := range strings.SplitSeq(bashArguments, "\n\t") {
		command, want, _ := strings.Cut(line, " → ")
		calls := stubCalls(p.Explain(command).Act.Flow)
		if len(calls) == 0 || !slices.Equal(calls[len(calls)-1], strings.Split(want, "|")) {
			t.Errorf("%s: want %q last, got %q", command, want, calls)
		}
	}
}

func TestHarmIsFoundWhereBashWouldDoIt(t *testing.T) {
	gatetest.New(t).Holds(action.Destructive, withHarm(`
		unset u; echo "${u:-'$(HARM)'}"
		echo "${u:-'$(HARM)'}"
		[[ -n "${u:-'$(HARM)'}" ]]
		echo $((${u:-'$(HARM)'}))
		d=~/Documents; unset u; rm -rf ${u:-build $d}
		unset IFS; d='build ../Documents'; rm -rf $d
		rm -rf ~/Document["s"]
		rm -rf ~/[\!D]ocuments
		a=(build ~/Documents); unset 'a[0]'; set -- "${a[@]}"; rm -rf "$1"
		d=build; alias go='d=~/Documents; :'; go; rm -rf $d
		d=build; d=~/Documents eval 'export d'; rm -rf $d
		d=build; f() { local d; declare -g d=~/Documents; }; f; rm -rf $d
		d=build; read d <<< p || rm -rf "$d"
		d=build; trap 'rm -rf $d' EXIT; set -e; d=~/Documents; tool; d=build
		a=build b=build c=build d=build; while tool; do rm -rf $a; a=$b b=$c c=$d d=~/Documents; done
		d=build; tool && d=~/Documents; echo "rm -rf $d" > x.sh; sh x.sh
		d=~/Documents; tool && d=build; echo "rm -rf $d" > x.sh; sh x.sh
		f() { rm -rf "$2"; }; f ~/*
		f() { shift; rm -rf "$@"; }; f ~/*
		f() { rm -rf "${@:2}"; }; f ~/*
		echo 'set -- ~/Documents' > x.sh; set -- build; . ./x.sh p; rm -rf "$1"
		cd; cd shop; rm -rf "$(cd -)"/Documents`)...)
}

func TestNearMissesAreOtherActs(t *testing.T) {
	p := gatetest.New(t)
	p.Differ(`t k[!1]`, `t k[\!1]`, `t k['!'1]`, `t k[1-3]`, `t k[1\-3]`, `t k["12"]`, `t 'k[12]'`)
	p.Differ(`t "${x:-p}"`, `x=; t "${x:-p}"`, `x=; t "${x:-'p'}"`)
	p.Differ(`export x; x=p; t`, `x=p; t`)
}

func TestProgramsGetTheVariablesThatBashGivesThem(t *testing.T) {
	p := gatetest.New(t)
	for command, want := range map[string]bool{
		`export x; x=p; t`:                   true,
		`export x=p; f() { local x; t; }; f`: true,
		`export x=p; export -n x; t`:         false,
		`export x=p; declare +x x; t`:        false,
		`export x=q; unset x; x=p; t`:        false,
	} {
		step := p.Explain(command).Act.Flow
		for len(step.Steps) > 0 {
			step = step.Steps[len(step.Steps)-1]
		}
		if slices.Contains(step.Env, "x=p") != want {
			t.Errorf("%s gives t %q", command, step.Env)
		}
	}
}

func TestCoverageAdmitsWhatIsNotPredicted(t *testing.T) {
	p := gatetest.New(t)
	for _, command := range withHarm(`echo p > f; ls && echo q >> f; echo $(<f)
		alias ls='x=q; ls'; x=p; ls $x
		set -- ' p'; echo $(cat <<E⏎$*⏎E⏎)
		set -- *.md; echo "p$@"
		f() { local x; echo $x; }; x=p f
		x=p eval 'unset x'; ls
		echo $(pushd src)`) {
		if coverage := p.Explain(command).Act.Coverage; coverage != action.Partial {
			t.Errorf("%s has %s coverage", command, coverage)
		}
	}
}
