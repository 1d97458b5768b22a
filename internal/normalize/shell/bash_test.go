package shell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/gatetest"
)

// harmless are the only commands that these tests run. They use builtins and t, a stub that prints its arguments.
const harmless = `t a\ b 'c d' "e f" $'g\th' "" ''x
	t a\\b "a\\b" "a\b" 'a\b' \$x "\$x" a#b
	x='a  b'; t $x "$x" x$x"$x"y
	x=' a b '; t x${x}y
	x=; t $x "$x" $x"" a$x
	x=a; x+=b; t $x ${x}c "${x:-d}" "${x:+e}" ${#x}
	x=; t "${x:-d}" "${x-d}" "${x:+e}" "${x+e}" ${x:-a b} "${x:-a b}" ${x:-"a b"}
	unset x; t "${x:=v}" $x
	x=a/b/c.tar.gz; t ${x%.*} ${x%%.*} ${x#*/} ${x##*/} ${x/b/Z} ${x//./_} ${x:2:3} ${x^^} ${x/#a/Z} ${x: -2}
	x='a*b'; t "${x%\*b}" "${x%"*b"}" "${x#a?}"
	a=(1 '2 3' 4); t "${a[@]}" "${a[*]}" ${a[@]} ${a[1]} "${a[-1]}" $a "${a[@]:1}" "x${a[@]}y"
	a=(); t x "${a[@]}" y; a+=(p); a+=(q r); t "${a[@]}"
	a=(p q); a=z; t "${a[@]}"
	a=(p q); a+=z; t "${a[@]}"
	a=(p q); a[1]=z; t "${a[@]}"
	set -- a 'b c' ''; t "$@" "$*" $@ "$2" "$4" "${@:2}"; shift 2; t "$@"
	IFS=:; x=a:b::c; t $x; set -- a b; t "$*"
	t {a,b}{1,2} x{,y} {1..3} {a..c} '{a,b}' {a} {01..03}
	t ~ ~/x '~' a~ x=~/y --x=~/y; x=~/a:~/b; t $x
	f() { t "$1" "$2"; local x=in; t $x; }; x=out; f 'a b'; t $x
	f() { x=in; return; x=late; }; f; t $x
	f() { local x; x=1; g; }; g() { t $x; x=2; }; x=0; f; t $x
	x=1; (x=2); t $x; { x=3; }; t $x; x=4 true; t $x; x=5 | true; t $x; x=6 & wait; t $x
	x=1; x=2 t $x; x=3 y=$x eval 't $x $y'
	for i in a 'b c'; do t "$i"; done; t "$i"
	for i in 1 2 3; do x=$i; break; done; t $x
	for i in 1 2; do for j in a b; do x=$i$j; break 2; done; x=late; done; t $x
	for i in 1 2; do x=early$i; continue; x=late; done; t $x
	x=0; while t a; do x=1; break; done; t $x
	case ab in a) x=1;; a*) x=2;; *) x=3;; esac; t $x
	case a in a) x=1;& b) x=2;; esac; t $x
	if false; then x=1; elif true; then x=2; else x=3; fi; t $x
	x=1; false && x=2 || x=3; t $x; ! true || x=4; t $x
	x=1; f() { return 1; }; f || x=2; t $x
	x=1; (exit 1) || x=2; t $x; (false; true) && x=3; t $x
	x=1; shift 5 2>/dev/null || x=2; t $x
	x=1; readonly x; declare x=2 2>/dev/null; t $x
	t $(echo a b) "$(echo a; echo b)" "$(printf '%s-' a b)" $(echo -n x)y $(echo -e "a\tb")
	t "$(echo $(echo deep))" $(true)x
	t $(basename a/b.c .c) $(dirname a/b/) $(dirname b) $(basename /)
	x=$(cat <<E⏎a $HOME \$b \\ "c" \"⏎E⏎); t "${x/$HOME}"
	t "$(cat <<'E'⏎a $b \$c⏎E⏎)" $(cat <<< 'p q')
	eval 't a' "'b c'"; x='t "a b"'; eval $x; $x
	bash -c 't "$0" "$@"' z 'a b' c
	export x=1; y=2; bash -c 't $x'
	read x <<< ' a b '; t "$x"; echo p | { read y; t $y; }
	read x <<< 'a\ b'; t "$x"
	IFS= read -r x <<< ' a '; t "$x"
	printf -v x '%s:%s' a b; t $x
	n=x; x=v; t ${!n}
	cd src; t "${PWD##*/}"; cd ..; t "${PWD##*/}"
	trap 't $x' EXIT; x=last
	echo 'a b' | xargs t; echo 'a b' | xargs -n1 t x; echo 'a b' | xargs -I% t x%y
	echo "'a b' c" | xargs t
	echo a b c | xargs -n2 t
	env A=1 t a; command t b; time t c`

// Each call that Bash makes must be among those predicted, or coverage must say that it could not be.
func TestPredictionsAgreeWithBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || exec.Command(bash, "-c", "((BASH_VERSINFO >= 5))").Run() != nil {
		t.Skip("needs Bash 5")
	}
	p := gatetest.New(t)
	p.Write("../stubs/t", "#!/bin/sh\nfor a; do printf '%s\\037' \"$a\"; done >> \"$HOME/calls\"; printf '\\036' >> \"$HOME/calls\"\n")
	if err := os.Chmod(filepath.Join(p.Home, "stubs/t"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, command := range withHarm(harmless) {
		p.Write("../calls", "")
		run := exec.Command(bash, "-c", command)
		run.Dir, run.Env = p.Project, []string{"HOME=" + p.Home, "PATH=" + p.Home + "/stubs:" + os.Getenv("PATH")}
		output, _ := run.CombinedOutput()
		calls, err := os.ReadFile(filepath.Join(p.Home, "calls"))
		if err != nil || len(calls) == 0 {
			t.Fatalf("%s made no call: %v %s", command, err, output)
		}
		predicted := stubCalls(p.Explain(command).Act.Flow)
		for made := range strings.SplitSeq(strings.TrimSuffix(string(calls), "\x1e"), "\x1e") {
			args := strings.Split(strings.TrimSuffix(made, "\x1f"), "\x1f")
			if !slices.ContainsFunc(predicted, func(each []string) bool { return covers(each, args) }) {
				t.Errorf("%s\ncalls %q, but caveat predicts %q", command, args, predicted)
			}
		}
	}
}

func stubCalls(step action.Step) [][]string {
	var calls [][]string
	if len(step.Args) > 0 && step.Args[0] == "t" {
		calls = append(calls, step.Args[1:])
	}
	for _, child := range step.Steps {
		calls = append(calls, stubCalls(child)...)
	}
	return calls
}

// covers reports whether predicted arguments fit real ones. One with a hole or a digest stands for any number.
func covers(predicted, actual []string) bool {
	if len(predicted) == 0 {
		return len(actual) == 0
	}
	if !strings.Contains(predicted[0], "‹") {
		return len(actual) > 0 && predicted[0] == actual[0] && covers(predicted[1:], actual[1:])
	}
	return covers(predicted[1:], actual) || len(actual) > 0 && covers(predicted, actual[1:])
}
