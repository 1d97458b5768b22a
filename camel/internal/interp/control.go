package interp

import "github.com/caveat-gate/caveat/camel/label"

// region is what a stretch of the plan could do if it ran. It is worked out at
// check time, so that it can be marked when it does not run.
type region struct {
	assigns []int // slots of variables
	changes []int // slots of variables whose container it changes
	counts
}

// counts are the other things that code can do. The compiler keeps running
// totals, and a region has the difference.
type counts struct {
	strays int // changes to a container that no variable names
	calls  int // any of which may print
	exits  int // break and continue, of a loop outside the region
	raises int
	size   int // nodes
}

// frame is a loop, a comprehension or a try under way. Its label only grows,
// and stays in the control context until the frame ends.
type frame struct {
	region *region
	label  label.Label
	try    bool
}

// decides records that l decides whether, or how often, r runs. The caller
// restores the control context afterwards.
func (m *machine) decides(l label.Label, r *region) {
	if !l.IsZero() {
		m.influence(l, r, len(m.frames))
	}
}

// influence is decides for a region that lies inside the first n frames.
func (m *machine) influence(l label.Label, r *region, n int) {
	m.pc = m.join(m.pc, l)
	if r.exits > 0 {
		for n--; m.frames[n].try; {
			n--
		}
		m.grow(n, l)
	}
	if !m.strict {
		return
	}
	m.fuel -= int64(len(r.assigns) + len(r.changes))
	if r.raises > 0 {
		m.keep(l)
	}
	if r.calls > 0 {
		m.mayPrint(l)
	}
	for _, slot := range r.assigns {
		m.slots[slot].label = m.join(m.slots[slot].label, l)
	}
	if r.strays > 0 {
		m.markHeap(l)
	}
	for _, slot := range r.changes {
		// A variable with a label, as all just marked have, could name any container.
		if v := m.slots[slot]; !v.label.IsZero() {
			m.markHeap(m.join(l, v.label))
		} else if h := v.header(); h != nil {
			h.shape = m.join(h.shape, l)
		}
	}
}

// mayPrint records that l decides whether a function is called, and so what is printed.
func (m *machine) mayPrint(l label.Label) {
	if m.strict {
		m.printedLabel = m.join(m.printedLabel, l)
	}
}

// restore ends a branch that began in the context saved.
func (m *machine) restore(saved label.Label) { m.pc = m.join(saved, m.floor) }

// keep puts l in the control context for the rest of the session.
func (m *machine) keep(l label.Label) {
	m.lasting, m.floor, m.pc = m.join(m.lasting, l), m.join(m.floor, l), m.join(m.pc, l)
}

func (m *machine) pushFrame(r *region, try bool) int {
	m.frames = append(m.frames, frame{region: r, try: try})
	return len(m.frames) - 1
}

// grow records that l decides how the rest of frame i runs.
func (m *machine) grow(i int, l label.Label) {
	f := &m.frames[i]
	if joined := m.join(f.label, l); joined != f.label {
		f.label, m.floor = joined, m.join(m.floor, l)
		m.influence(l, f.region, i)
	}
}

func (m *machine) dropFrames(n int) {
	m.frames, m.floor = m.frames[:n], m.lasting
	for _, f := range m.frames {
		m.floor = m.join(m.floor, f.label)
	}
}

// risk records a value that is met inside a try. Any operation on it may raise,
// so it decides whether the rest of every enclosing try runs, and the handlers.
func (m *machine) risk(l label.Label) {
	for i := range m.frames {
		if m.frames[i].try && i < m.trying {
			m.grow(i, l)
		}
	}
}

func (m *machine) watch(v Value) Value {
	switch {
	case m.trying == 0:
	case m.strict:
		m.risk(m.deep(v))
		m.step(0)
	default:
		m.risk(m.shallow(v))
	}
	return v
}
