package pytext

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Parsed is a date and time that was read from text.
type Parsed struct {
	Wall   time.Time // the clock's reading, held as if in UTC
	Offset int       // seconds
	Zoned  bool
}

// Civil checks a year, month, day, hour, minute, second and microsecond.
func Civil(n [7]int) (time.Time, error) {
	if n[0] < 1 || n[0] > 9999 {
		return time.Time{}, fmt.Errorf("year %d is out of range", n[0])
	}
	if n[1] < 1 || n[1] > 12 {
		return time.Time{}, errors.New("month must be in 1..12")
	}
	if n[2] < 1 || n[2] > time.Date(n[0], time.Month(n[1]+1), 0, 0, 0, 0, 0, time.UTC).Day() {
		return time.Time{}, errors.New("day is out of range for month")
	}
	for i, most := range [...]int{23, 59, 59, 999999} {
		if n[3+i] < 0 || n[3+i] > most {
			return time.Time{}, fmt.Errorf("%s must be in 0..%d", [...]string{"hour", "minute", "second", "microsecond"}[i], most)
		}
	}
	return time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], n[6]*1000, time.UTC), nil
}

// Offset spells an offset from UTC, such as +01:00.
func Offset(seconds int, sep string) string {
	sign := '+'
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	text := fmt.Sprintf("%c%02d%s%02d", sign, seconds/3600, sep, seconds/60%60)
	if seconds%60 != 0 {
		text += fmt.Sprintf("%s%02d", sep, seconds%60)
	}
	return text
}

// shorthand returns the format that a directive stands for, in the C locale.
func shorthand(directive byte) string {
	if i := strings.IndexByte("cxDXTFRr", directive); i >= 0 {
		return [...]string{"%a %b %e %H:%M:%S %Y", "%m/%d/%y", "%m/%d/%y", "%H:%M:%S", "%H:%M:%S", "%Y-%m-%d", "%H:%M", "%I:%M:%S %p"}[i]
	}
	return ""
}

// Strftime formats as Python does on Linux, with %-d and the like. offset and zone are the texts of %z and %Z.
func Strftime(t time.Time, offset, zone, format string) string {
	var b strings.Builder
	for {
		text, rest, found := strings.Cut(format, "%")
		if b.WriteString(text); !found {
			return b.String()
		}
		c := cursor(rest)
		flag := c.take("-")
		if c == "" {
			return b.String() + "%" + rest
		}
		format = string(c[1:])
		if n, layout := numeric(t, c[0]); layout != "" {
			if flag != 0 {
				layout = "%d"
			}
			fmt.Fprintf(&b, layout, n)
		} else if i := strings.IndexByte("aAbhBpP", c[0]); i >= 0 {
			b.WriteString(t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm"}[i]))
		} else if i := strings.IndexByte("zZ%nt", c[0]); i >= 0 {
			b.WriteString([...]string{offset, zone, "%", "\n", "\t"}[i])
		} else if longer := shorthand(c[0]); longer != "" {
			b.WriteString(Strftime(t, offset, zone, longer))
		} else {
			b.WriteString("%" + rest[:len(rest)-len(format)])
		}
	}
}

func numeric(t time.Time, directive byte) (n int, layout string) {
	i := strings.IndexByte("YGuwymdHIMSVUWCekljf", directive)
	if i < 0 {
		return 0, ""
	}
	year, week := t.ISOWeek()
	sunday, monday, hour := int(t.Weekday()), (int(t.Weekday())+6)%7, (t.Hour()+11)%12+1
	n = [...]int{t.Year(), year, monday + 1, sunday, t.Year() % 100, int(t.Month()), t.Day(), t.Hour(), hour, t.Minute(), t.Second(),
		week, (t.YearDay() + 6 - sunday) / 7, (t.YearDay() + 6 - monday) / 7, t.Year() / 100, t.Day(), t.Hour(), hour,
		t.YearDay(), t.Nanosecond() / 1000}[i]
	switch directive {
	case 'Y', 'G', 'u', 'w':
		return n, "%d"
	case 'e', 'k', 'l':
		return n, "%2d"
	case 'j':
		return n, "%03d"
	case 'f':
		return n, "%06d"
	}
	return n, "%02d"
}

// ParseISO is fromisoformat, for a date, a time, or a date with an optional time.
func ParseISO(text string, date, clock bool) (p Parsed, ok bool) {
	n, c := [7]int{1900, 1, 1}, cursor(text)
	if date {
		if c.fields(n[:3], 4, "-") != 3 {
			return p, false
		}
		if clock = clock && c != ""; clock {
			c = c[1:]
		}
	}
	if clock {
		read := c.fields(n[3:6], 2, ":")
		if read == 3 && c.take(".,") != 0 {
			if n[6], ok = c.fraction(); !ok {
				return p, false
			}
			c = cursor(strings.TrimLeft(string(c), "0123456789"))
		}
		if p.Zoned = c != ""; read == 0 || p.Zoned && !c.offset(&p.Offset) {
			return p, false
		}
	}
	var err error
	p.Wall, err = Civil(n)
	return p, err == nil && c == ""
}

// fields reads numbers of fixed width, all or none of them after sep, and returns how many.
func (c *cursor) fields(into []int, width int, sep string) int {
	separated := len(*c) > width && (*c)[width] == sep[0]
	for i := range into {
		rest := *c
		if i > 0 && separated && rest.take(sep) == 0 {
			return i
		}
		n, length := rest.digits(width)
		if length != width {
			return i
		}
		into[i], *c, width = n, rest, 2
	}
	return len(into)
}

func (c *cursor) fraction() (micros int, ok bool) {
	micros, length := c.digits(6)
	for range 6 - length {
		micros *= 10
	}
	return micros, length > 0
}

func (c *cursor) offset(seconds *int) bool {
	sign := c.take("Z+-")
	var n [3]int
	if sign == 0 || sign != 'Z' && c.fields(n[:], 2, ":") == 0 {
		return false
	}
	if *seconds = n[0]*3600 + n[1]*60 + n[2]; sign == '-' {
		*seconds = -*seconds
	}
	return max(*seconds, -*seconds) < 86400
}

// ParseDuration reads an ISO 8601 duration such as PT1H30M, or a time such as 01:30:00, as seconds.
func ParseDuration(text string) (seconds float64, ok bool) {
	if p, ok := ParseISO(text, false, true); ok && strings.Contains(text, ":") {
		return p.Wall.Sub(p.Wall.Truncate(24 * time.Hour)).Seconds(), true
	}
	c, units, sizes, sign := cursor(text), "YMWD", []float64{365 * 86400, 30 * 86400, 7 * 86400, 86400}, 1.0
	if c.take("+-") == '-' {
		sign = -1
	}
	if c.take("P") == 0 {
		return 0, false
	}
	for c != "" {
		if c.take("T") != 0 {
			units, sizes = "HMS", []float64{3600, 60, 1}
		}
		rest := cursor(strings.TrimLeft(string(c), "0123456789."))
		n, err := strconv.ParseFloat(string(c[:len(c)-len(rest)]), 64)
		unit := rest.take(units)
		if err != nil || unit == 0 {
			return 0, false
		}
		seconds, c, ok = seconds+sign*n*sizes[strings.IndexByte(units, unit)], rest, true
	}
	return seconds, ok
}
