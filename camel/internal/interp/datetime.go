package interp

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

// moment is a datetime, a date or a time.
type moment struct {
	kind typeKind
	wall time.Time // the clock's reading, held as if in UTC; a time is on 1900-01-01
	zone *zone     // nil if naive
}

// zone is a fixed offset from UTC.
type zone struct {
	offset int // seconds
	name   string
}

// utc is never written to.
var utc zone

var momentFields = [...]string{"year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo"}

// fieldRange returns which of momentFields a kind has.
func fieldRange(kind typeKind) (from, to int) {
	switch kind {
	case dateKind:
		return 0, 3
	case timeKind:
		return 3, 8
	}
	return 0, 8
}

func (t *moment) fields() [8]Value {
	w := t.wall
	fields := [8]Value{count(w.Year()), count(int(w.Month())), count(w.Day()),
		count(w.Hour()), count(w.Minute()), count(w.Second()), count(w.Nanosecond() / 1000)}
	if t.zone != nil {
		fields[7].ref = t.zone
	}
	return fields
}

func (t *moment) attribute(name string) (Value, bool) {
	from, to := fieldRange(t.kind)
	if i := slices.Index(momentFields[:], name); from <= i && i < to {
		return t.fields()[i], true
	}
	return Value{}, false
}

func (t *moment) instant() time.Time {
	if t.zone == nil {
		return t.wall
	}
	return t.wall.Add(-time.Duration(t.zone.offset) * time.Second)
}

// as drops the parts that the kind lacks.
func (t *moment) as(kind typeKind) Value {
	out, w := moment{kind, t.wall, t.zone}, t.wall
	switch kind {
	case dateKind:
		out.wall, out.zone = time.Date(w.Year(), w.Month(), w.Day(), 0, 0, 0, 0, time.UTC), nil
	case timeKind:
		out.wall = time.Date(1900, 1, 1, w.Hour(), w.Minute(), w.Second(), w.Nanosecond(), time.UTC)
	}
	return Value{ref: &out}
}

// timeLimit is the min or max of datetime, date or time.
func timeLimit(kind typeKind, name string) Value {
	t := moment{}
	if name == "max" {
		t.wall = t.wall.AddDate(9999, 0, 0).Add(-time.Microsecond)
	}
	return t.as(kind)
}

func newMoment(m *machine, a args) Value {
	kind, required := a.class().kind, 3
	if kind == timeKind {
		required = 0
	}
	return m.replaceFields(timeLimit(timeKind, "min").ref.(*moment), kind, a, required)
}

func (m *machine) replaceFields(t *moment, kind typeKind, a args, required int) Value {
	from, to := fieldRange(kind)
	fields := t.fields()
	for i, v := range a.bind(m, required, momentFields[from:to]...) {
		fields[from+i] = v.or(fields[from+i])
	}
	var n [7]int
	for i := range n {
		n[i] = m.integer(fields[i])
	}
	wall, err := pytext.Civil(n)
	m.must(err)
	return Value{ref: &moment{kind, wall, m.zoneOf(fields[7])}}
}

func (m *machine) zoneOf(v Value) *zone {
	z, ok := v.ref.(*zone)
	if !ok && v.given() {
		m.misuse("TypeError", "expected a timezone, not %s", v.typeName())
	}
	return z
}

func (m *machine) momentOf(v Value) *moment {
	t, ok := v.ref.(*moment)
	if !ok {
		m.misuse("TypeError", "expected a date or a time, not %s", v.typeName())
	}
	return t
}

func (m *machine) alike(a, b *moment) {
	if (a.zone == nil) != (b.zone == nil) {
		m.misuse("TypeError", "can't mix offset-naive and offset-aware values; use .replace(tzinfo=None)")
	}
}

func newZone(m *machine, a args) Value {
	v := a.bind(m, 1, "offset", "name")
	d, ok := v[0].ref.(delta)
	if !ok {
		m.misuse("TypeError", "timezone() takes a timedelta, not %s", v[0].typeName())
	}
	if d.micros%1e6 != 0 || d.days != 0 && (d.days != -1 || d.micros == 0) {
		m.fail("ValueError", "offset must be whole seconds, and less than a day either way")
	}
	return Value{ref: &zone{int(d.days*86400 + d.micros/1e6), m.text(v[1].or(Str("")))}}
}

func (z *zone) delta() delta { return deltaOf(0, int64(z.offset)*1e6) }

func (z *zone) String() string {
	switch {
	case z.name != "":
		return z.name
	case z.offset == 0:
		return "UTC"
	}
	return "UTC" + pytext.Offset(z.offset, ":")
}

func (z *zone) repr() string {
	switch {
	case *z == utc:
		return "datetime.timezone.utc"
	case z.name != "":
		return fmt.Sprintf("datetime.timezone(%s, %s)", z.delta().repr(), pytext.Quote(z.name))
	}
	return "datetime.timezone(" + z.delta().repr() + ")"
}

func (t *moment) repr() string {
	from, to := fieldRange(t.kind)
	fields := t.fields()
	for to = min(to, 7); to > 5 && fields[to-1].n == 0; {
		to--
	}
	var parts []string
	for _, v := range fields[from:to] {
		parts = append(parts, fmt.Sprint(v.n))
	}
	if t.zone != nil {
		parts = append(parts, "tzinfo="+t.zone.repr())
	}
	return "datetime." + basics[t.kind].name + "(" + strings.Join(parts, ", ") + ")"
}

// iso returns "" for an unknown timespec.
func (t *moment) iso(sep, timespec string) string {
	date, clock := t.wall.Format(time.DateOnly), t.wall.Format("15:04:05.000000")
	if timespec == "auto" {
		if timespec = "microseconds"; t.wall.Nanosecond() == 0 {
			timespec = "seconds"
		}
	}
	i := slices.Index([]string{"hours", "minutes", "seconds", "milliseconds", "microseconds"}, timespec)
	if i < 0 {
		return ""
	}
	if clock = clock[:[...]int{2, 5, 8, 12, 15}[i]]; t.zone != nil {
		clock += pytext.Offset(t.zone.offset, ":")
	}
	switch t.kind {
	case dateKind:
		return date
	case timeKind:
		return clock
	}
	return date + sep + clock
}

func (m *machine) strftime(t *moment, format string) string {
	offset, name := "", ""
	if t.zone != nil {
		offset, name = pytext.Offset(t.zone.offset, ""), t.zone.String()
	}
	m.alloc(len(format), 12+len(name))
	m.step(8 * len(format))
	return pytext.Strftime(t.wall, offset, name, format)
}

func parsed(kind typeKind, p pytext.Parsed) Value {
	t := moment{wall: p.Wall}
	if p.Zoned {
		t.zone = &zone{offset: p.Offset}
	}
	return t.as(kind)
}

func parseISO(kind typeKind, text string) (Value, bool) {
	p, ok := pytext.ParseISO(text, kind != timeKind, kind != dateKind)
	return parsed(kind, p), ok
}

// coerceTime is validation against one of the date and time types.
func (m *machine) coerceTime(v Value, kind typeKind) (Value, bool) {
	text, isText := v.Text()
	if kind == deltaKind {
		if seconds, ok := pytext.ParseDuration(text); ok {
			v = Float(seconds)
		}
		if v.isNumber() {
			v = Value{ref: m.scale(deltaOf(0, 1e6), v, false)}
		}
		return v, is[delta](v)
	}
	wanted := datetimeKind
	if kind == timeKind {
		wanted = timeKind
	}
	t, ok := v.ref.(*moment)
	if isText {
		v, ok = parseISO(wanted, text)
		t = v.ref.(*moment)
	}
	switch {
	case !ok || (t.kind == timeKind) != (kind == timeKind):
		return Value{}, false
	case kind == dateKind:
		return t.as(dateKind), t.wall.Unix()%86400 == 0
	}
	return t.as(wanted), kind != naiveKind || t.zone == nil
}
