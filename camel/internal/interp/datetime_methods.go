package interp

import (
	"slices"
	"time"

	"github.com/caveat-gate/caveat/camel/internal/pytext"
)

func timeClassMethod(kind typeKind, name string) function {
	switch {
	case name == "fromisoformat" && (kind == datetimeKind || kind == dateKind || kind == timeKind):
		return func(m *machine, a args) Value {
			v, ok := parseISO(a.class().kind, m.text(a.one(m)))
			if !ok {
				m.fail("ValueError", "Invalid isoformat string: %s", m.repr(a.one(m)))
			}
			return v
		}
	case kind != datetimeKind:
	case name == "strptime":
		return func(m *machine, a args) Value {
			v := a.bind(m, 2, "date_string", "format")
			m.step(2000 + 8*len(m.text(v[0])))
			p, err := pytext.Strptime(m.text(v[0]), m.text(v[1]))
			m.must(err)
			return parsed(datetimeKind, p)
		}
	case name == "combine":
		return func(m *machine, a args) Value {
			v := a.bind(m, 2, "date", "time", "tzinfo")
			day, clock := m.momentOf(v[0]).fields(), m.momentOf(v[1])
			if !v[2].missing() {
				clock = &moment{wall: clock.wall, zone: m.zoneOf(v[2])}
			}
			return m.replaceFields(clock, datetimeKind, args{pos: day[:3]}, 3)
		}
	case name == "fromtimestamp":
		return func(m *machine, a args) Value {
			v := a.bind(m, 1, "timestamp", "tz")
			epoch := &moment{datetimeKind, time.Unix(0, 0).UTC(), m.zoneOf(v[1])}
			if epoch.zone != nil {
				epoch.wall = epoch.wall.Add(time.Duration(epoch.zone.offset) * time.Second)
			}
			return m.shift(epoch, m.scale(deltaOf(0, 1e6), v[0], false))
		}
	}
	return nil
}

func (a args) moment() *moment { return a.self.ref.(*moment) }

func timeMethod(self Value, name string) function {
	kind := typeOf(self).kind
	switch {
	case kind == deltaKind:
		if name == "total_seconds" {
			return func(m *machine, a args) Value {
				a.bind(m, 0)
				return m.arithmetic(divide, a.self, Value{ref: deltaOf(0, 1e6)})
			}
		}
		return nil
	case kind != dateKind && (name == "utcoffset" || name == "tzname" || name == "dst"):
		return zoneFact
	case kind == zoneKind:
		return nil
	}
	switch name {
	case "strftime":
		return func(m *machine, a args) Value { return Str(m.strftime(a.moment(), m.text(a.bind(m, 1, "format")[0]))) }
	case "isoformat":
		return isoformat
	case "replace":
		return func(m *machine, a args) Value { return m.replaceFields(a.moment(), a.moment().kind, a, 0) }
	case "weekday", "isoweekday", "toordinal", "isocalendar":
		if kind != timeKind {
			return calendarFact
		}
	case "date", "time", "timestamp", "astimezone":
		if kind == datetimeKind {
			return datetimePart
		}
	}
	return nil
}

func isoformat(m *machine, a args) Value {
	params := []string{"sep", "timespec"}
	if a.moment().kind == timeKind {
		params = []string{"timespec", "sep"}
	}
	v := a.bind(m, 0, params...)
	sep, timespec := v[slices.Index(params, "sep")], v[slices.Index(params, "timespec")]
	text := a.moment().iso(m.text(sep.or(Str("T"))), m.text(timespec.or(Str("auto"))))
	if text == "" {
		m.fail("ValueError", "Unknown timespec value")
	}
	return Str(text)
}

func zoneFact(m *machine, a args) Value {
	a.bind(m, 0, "dt")
	z, ok := a.self.ref.(*zone)
	if !ok {
		z = a.moment().zone
	}
	switch {
	case z == nil, a.name == "dst":
		return Value{}
	case a.name == "tzname":
		return Str(z.String())
	}
	return Value{ref: z.delta()}
}

func calendarFact(m *machine, a args) Value {
	a.bind(m, 0)
	wall := a.moment().wall
	weekday := (int(wall.Weekday()) + 6) % 7
	switch a.name {
	case "weekday":
		return count(weekday)
	case "isoweekday":
		return count(weekday + 1)
	case "toordinal":
		return Int((wall.Unix()-time.Time{}.Unix())/86400 + 1)
	}
	year, week := wall.ISOWeek()
	return m.newTuple(count(year), count(week), count(weekday+1))
}

// datetimePart takes a naive datetime to be in UTC, as a plan has no local zone.
func datetimePart(m *machine, a args) Value {
	t := a.moment()
	if a.name == "astimezone" {
		to := m.zoneOf(a.bind(m, 0, "tz")[0])
		if to == nil {
			to = &utc
		}
		return m.shift(&moment{datetimeKind, t.instant(), to}, to.delta())
	}
	switch a.bind(m, 0); a.name {
	case "date":
		return t.as(dateKind)
	case "time":
		return (&moment{wall: t.wall}).as(timeKind)
	}
	return m.arithmetic(divide, Int(t.instant().UnixMicro()), Int(1e6))
}
