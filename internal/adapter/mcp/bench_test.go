package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/caveat-gate/caveat/internal/gatetest"
)

// A program is a server, or the built proxy before one, as a host would start it.
type program struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// startBoth starts a server by itself and behind the proxy.
func startBoth(tb testing.TB) (direct, proxied *program) {
	place, binary := gatetest.New(tb), filepath.Join(tb.TempDir(), "caveat")
	if output, err := exec.Command("go", "build", "-o", binary, "github.com/caveat-gate/caveat/cmd/caveat").CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	start := func(command ...string) *program {
		p := &program{cmd: exec.Command(command[0], command[1:]...)}
		p.cmd.Dir, p.cmd.Env = place.Project, []string{"HOME=" + place.Home}
		p.in, _ = p.cmd.StdinPipe()
		out, _ := p.cmd.StdoutPipe()
		p.out = bufio.NewReader(out)
		must(tb, p.cmd.Start())
		tb.Cleanup(func() {
			p.in.Close()
			_ = p.cmd.Wait()
		})
		return p
	}
	return start(os.Args[0], serverFlag, ""), start(binary, "mcp", "--", os.Args[0], serverFlag, "")
}

func (p *program) time(tb testing.TB, tool, arguments string) time.Duration {
	request, began := callOf(1, tool, arguments)+"\n", time.Now()
	_, err := io.WriteString(p.in, request)
	must(tb, err)
	line, err := p.out.ReadString('\n')
	took := time.Since(began)
	if err != nil || !strings.Contains(line, `"text":"ran`) {
		tb.Fatalf("got %.200s, %v", line, err)
	}
	return took
}

// peak returns the most memory that a program has had, in megabytes.
func (p *program) peak(tb testing.TB) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		tb.Skip("peak memory is read from /proc")
	}
	_, after, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes, err := strconv.ParseFloat(strings.Fields(after)[0], 64)
	must(tb, err)
	return kilobytes / 1024
}

func compare(b *testing.B, direct, proxied *program, tool string) {
	var without, with []time.Duration
	for b.Loop() {
		arguments := fmt.Sprintf(`{"title":"note %d"}`, len(with))
		without, with = append(without, direct.time(b, tool, arguments)), append(with, proxied.time(b, tool, arguments))
	}
	slices.Sort(without)
	slices.Sort(with)
	b.ReportMetric(float64(with[len(with)/2]-without[len(with)/2])/1e6, "ms-added-median")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkAddedLatency times a call through the built program, with the receipts of the call and its closure.
func BenchmarkAddedLatency(b *testing.B) {
	direct, proxied := startBoth(b)
	compare(b, direct, proxied, "get_note")
}

func BenchmarkTenMegabyteResult(b *testing.B) {
	direct, proxied := startBoth(b)
	proxied.time(b, "get_note", "{}")
	before := proxied.peak(b)
	compare(b, direct, proxied, "get_big")
	b.ReportMetric(proxied.peak(b)-before, "MB-added-peak")
}

func TestALargeResultIsHeldOnce(t *testing.T) {
	_, proxied := startBoth(t)
	// The gate indexes only a result's start, and this pays for that.
	for range 3 {
		proxied.time(t, "get_part", "{}")
	}
	before := proxied.peak(t)
	proxied.time(t, "get_big", "{}")
	if added := proxied.peak(t) - before; added >= 15 {
		t.Errorf("a result of 10 MB took %.1f MB", added)
	}
}
