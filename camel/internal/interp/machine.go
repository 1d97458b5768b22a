package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/caveat-gate/caveat/camel/label"
)

// Limits bound each run of a plan. A zero field takes its default.
type Limits struct {
	Steps   int64         // about one for each operation or item visited; 200 million
	Time    time.Duration // not counting time spent in tools; 6 s
	Memory  int64         // bytes that the heap may grow by; 256 MiB
	IntBits int           // 131,072, which is about 39,000 digits
}

const (
	maxDepth   = 500                    // of values in values, and of lambda calls
	maxCalls   = 20_000                 // the sum of the sizes of the lambdas being called; bounds the Go stack
	maxPrinted = 16 << 20               // bytes in a session
	ration     = 1 << 14                // steps between looks at the clock and the context
	glance     = 100 * time.Millisecond // and the longest time between them
	weighEvery = 32 << 20               // bytes allocated between looks at the heap
	stepBytes  = 128                    // what a step may allocate without saying so
)

// machine is the state of a session.
type machine struct {
	slots  []Value
	stack  []Value // operands of the calls under way
	at     *site   // the operation under way
	strict bool

	read   label.Label // of all that the operation under way has looked at
	pc     label.Label // the control context
	floor  label.Label // what pc cannot drop below: lasting, and every frame
	frames []frame
	trying int
	// lasting stays in the control context for the rest of the session.
	lasting  label.Label
	era      *era
	serial   uint64
	walk     uint64
	seen     map[*header]bool // stands in for walk where values must not be written to
	joins    map[[2]label.Label]label.Label
	raisedAt *site
	handling *Error // for a bare raise

	limits       Limits
	ctx          context.Context
	deadline     time.Time
	alarm        *time.Timer
	due          atomic.Bool // set by alarm, in case steps are slower than they are charged for
	fuel, spent  int64
	unweighed    int64
	allocated    int64
	baseline     int64
	depth, calls int

	boxes        []string            // see newStr
	builders     [4]*strings.Builder // see concat
	printed      strings.Builder
	printedLabel label.Label
	output       io.Writer
}

func newMachine(l Limits) *machine {
	l = Limits{cmp.Or(l.Steps, 200e6), cmp.Or(l.Time, 6*time.Second), cmp.Or(l.Memory, 256<<20), cmp.Or(l.IntBits, 1<<17)}
	return &machine{limits: l, era: &era{}, ctx: context.Background(), fuel: min(ration, l.Steps)}
}

// detached returns a machine for the host's work on values, outside any plan.
func detached() *machine { return newMachine(Limits{}) }

func (m *machine) begin(ctx context.Context, now time.Time) {
	m.ctx, m.deadline = ctx, now.Add(m.limits.Time)
	m.fuel, m.spent = min(ration, m.limits.Steps), 0
	m.at = &site{}
	m.alarm = time.AfterFunc(glance, func() { m.due.Store(true) })
}

// end leaves the session ready for its next plan. What follows a failure depends
// on the conditions around it and, in strict mode, on the data that caused it.
func (m *machine) end(err error) {
	m.alarm.Stop()
	if err != nil {
		m.keep(m.pc)
	}
	if e := (*Error)(nil); errors.As(err, &e) && m.raisedAt != nil {
		_ = m.raisedAt.locate(e)
		if m.strict {
			m.keep(e.cause)
		}
	}
	m.unwind(0)
	m.trying, m.handling, m.raisedAt = 0, nil, nil
	m.pc = m.lasting
}

// unwind returns to the level of statements after a panic.
func (m *machine) unwind(frames int) {
	m.stack, m.depth, m.calls = m.stack[:0], 0, 0
	m.dropFrames(frames)
}

func (m *machine) step(n int) {
	if m.fuel -= int64(n); m.fuel < 0 || m.due.Load() {
		m.checkpoint()
	}
}

// scan charges for reading n bytes of text.
func (m *machine) scan(n int) { m.step(1 + n/32) }

func (m *machine) checkpoint() {
	if m.due.Swap(false) {
		m.alarm.Reset(glance)
	}
	used := min(ration, m.limits.Steps) - m.fuel
	m.fuel += used
	if m.spent += used; m.spent > m.limits.Steps {
		m.exceed("the plan took more than %d steps; loop over less data", m.limits.Steps)
	}
	if err := context.Cause(m.ctx); err != nil {
		panic(fatal{err})
	}
	if m.deadline.IsZero() {
		m.deadline = time.Now().Add(m.limits.Time)
	} else if time.Now().After(m.deadline) {
		m.exceed("the plan computed for more than %v; loop over less data", m.limits.Time)
	}
	m.weigh(used*stepBytes, 0)
}

// alloc must come before any allocation whose size a plan controls.
func (m *machine) alloc(n, size int) {
	if n > 1<<40 || size > 1<<22 && int64(n) > m.limits.Memory || int64(n)*int64(size) > m.limits.Memory {
		m.outOfMemory()
	}
	bytes := int64(n) * int64(size)
	m.weigh(bytes, bytes)
	m.step(int(bytes / 256))
}

// weigh looks at the real heap, because most of what a plan allocates is garbage
// at once. The heap is shared, so a session is blamed only after it has itself
// allocated as much as the limit.
func (m *machine) weigh(bytes, pending int64) {
	m.allocated += bytes
	if m.unweighed += bytes; m.unweighed < min(weighEvery, m.limits.Memory/8) {
		return
	}
	m.unweighed = 0
	over := func() bool {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		heap := int64(stats.HeapAlloc)
		m.baseline = min(cmp.Or(m.baseline, heap), heap)
		return m.allocated > m.limits.Memory && heap+pending-m.baseline > m.limits.Memory
	}
	if over() {
		if runtime.GC(); over() {
			m.outOfMemory()
		}
	}
}

func (m *machine) outOfMemory() {
	m.exceed("the plan needs more than %d MiB of memory; build smaller values", m.limits.Memory>>20)
}

// nest guards each recursion over values. It costs a step, since a value with
// shared parts can be far larger to walk than it was to build.
func (m *machine) nest() *machine {
	m.step(1)
	if m.depth++; m.depth > maxDepth {
		m.tooDeep()
	}
	return m
}

func (m *machine) leave() { m.depth-- }

func (m *machine) tooDeep() {
	m.exceed("values or calls are nested more than %d deep, or a value holds itself; keep them flat", maxDepth)
}

func (m *machine) needBits(bits int64) {
	if bits > int64(m.limits.IntBits) {
		m.exceed("an integer would have more than %d bits; use a float", m.limits.IntBits)
	}
}

func (m *machine) exceed(format string, a ...any) {
	m.raisedAt = m.at
	panic(fatal{&Error{Type: LimitError, Message: fmt.Sprintf(format, a...), cause: m.read}})
}
