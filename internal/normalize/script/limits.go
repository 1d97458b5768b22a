package script

const (
	// maxDepth bounds expressions within expressions and calls within calls.
	maxDepth = 1000
	// Each budget starts with baseFuel, and fuelPerByte for each byte of code. A unit is a token,
	// an item, an alternative or bytesPerFuel of text.
	baseFuel     = 100_000
	fuelPerByte  = 2
	bytesPerFuel = 32
	// freeWork covers any command or path that a person writes out, so that those are seen to the last line.
	freeWork = 32
)

// limits keep the work linear. Each kind of work has its own budget, so that none starves another.
type limits struct {
	// building pays for strings and lists, repeating for going over a function again,
	// branching for alternatives, and looking for searches ahead.
	building, repeating, branching, looking int
	depth, nesting, steps                   int
	// blurred is set when values were given up as holes, and unread when code was passed over.
	blurred, unread, late bool
}

func (l *limits) allow(fuel int) {
	l.building += fuel
	l.repeating += fuel
	l.branching += fuel / 4
	l.looking += fuel * 4
}

func (l *limits) draw(budget *int, fuel int) bool {
	if *budget < fuel {
		l.blurred = true
		return false
	}
	*budget -= fuel
	return true
}

func (l *limits) spend(fuel int) bool { return fuel <= freeWork || l.draw(&l.building, fuel) }

func (l *limits) repeat(fuel int) bool { return l.draw(&l.repeating, fuel) }

func (l *limits) branchOut(fuel int) bool { return l.draw(&l.branching, fuel) }

func (l *limits) lookAhead() bool {
	l.looking--
	l.unread = l.unread || l.looking < 0
	return l.looking >= 0
}

func (e *evaluator) descend() bool {
	if e.depth >= maxDepth {
		e.unread, e.pos = true, e.end
		return false
	}
	e.depth++
	return true
}

func (e *evaluator) ascend() { e.depth-- }

// halted reports whether the deadline has passed. It seldom looks, since the clock is slow.
func (e *evaluator) halted() bool {
	e.steps++
	if e.steps%256 == 0 && e.c.Late() {
		e.late, e.unread = true, true
	}
	return e.late
}
