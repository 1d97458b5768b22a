package pytext

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxFormat bounds the search, which backtracks over one- and two-digit numbers.
const maxFormat = 200

// reading is the state of Strptime. It is copied at each choice.
type reading struct {
	Parsed
	n           [7]int
	hour12, day int // of the day and of the year; 0 if not given
	afternoon   bool
}

// Strptime parses as datetime.strptime does in the C locale.
func Strptime(text, format string) (Parsed, error) {
	if err := checkFormat(format); err != nil {
		return Parsed{}, err
	}
	r, rest, ok := reading{n: [7]int{1900, 1, 1}}.match(cursor(text), format)
	if !ok {
		return Parsed{}, fmt.Errorf("time data %s does not match format %s", Quote(text), Quote(format))
	}
	if rest != "" {
		return Parsed{}, fmt.Errorf("unconverted data remains: %s", rest)
	}
	if r.hour12 > 0 {
		if r.n[3] = r.hour12 % 12; r.afternoon {
			r.n[3] += 12
		}
	}
	var err error
	if r.Wall, err = Civil(r.n); r.day > 0 {
		r.Wall = r.Wall.AddDate(0, 0, r.day-r.Wall.YearDay())
	}
	return r.Parsed, err
}

func checkFormat(format string) error {
	if len(format) > maxFormat {
		return fmt.Errorf("the format is longer than %d bytes", maxFormat)
	}
	seen := ""
	for rest := format; ; rest = rest[1:] {
		var found bool
		if _, rest, found = strings.Cut(rest, "%"); !found {
			return nil
		}
		if rest == "" || !strings.Contains("YymdHIMSjfzZpbBaAcxX%", rest[:1]) || rest[0] != '%' && strings.Contains(seen, rest[:1]) {
			return fmt.Errorf("the format %s has a bad or repeated directive", Quote(format))
		}
		seen += rest[:1]
	}
}

func (r reading) match(c cursor, format string) (reading, cursor, bool) {
	if format == "" {
		return r, c, true
	}
	wanted, size := utf8.DecodeRuneInString(format)
	got, length := utf8.DecodeRuneInString(string(c))
	switch {
	case strings.HasPrefix(format, "%%"):
		size = 2
	case wanted == '%':
		return r.directive(c, format[1], format[2:])
	case IsSpace(wanted) && IsSpace(got):
		return r.match(cursor(Strip(string(c), true, false)), Strip(format, true, false))
	}
	if length == 0 || unicode.ToLower(got) != unicode.ToLower(wanted) {
		return r, c, false
	}
	return r.match(c[length:], format[size:])
}

func (r reading) directive(c cursor, directive byte, format string) (reading, cursor, bool) {
	ok := false
	switch directive {
	case 'c', 'x', 'X':
		return r.match(c, strings.Replace(shorthand(directive), "%e", "%d", 1)+format)
	case 'f':
		r.n[6], ok = c.fraction()
	case 'z':
		r.Zoned, ok = true, c.offset(&r.Offset)
	case 'Z':
		ok = c.word("UTC") || c.word("GMT")
	case 'p':
		r.afternoon = c.word("PM")
		ok = r.afternoon || c.word("AM")
	case 'b', 'B':
		for month := 1; month <= 12 && !ok; month++ {
			r.n[1], ok = month, c.name(time.Month(month).String(), directive == 'b')
		}
	case 'a', 'A':
		for day := 0; day < 7 && !ok; day++ {
			ok = c.name(time.Weekday(day).String(), directive == 'a')
		}
	default:
		return r.number(c, directive, format)
	}
	if !ok {
		return r, c, false
	}
	return r.match(c, format)
}

func (r reading) number(c cursor, directive byte, format string) (reading, cursor, bool) {
	i := strings.IndexByte("YymdHIMSj", directive)
	into := [...]*int{&r.n[0], &r.n[0], &r.n[1], &r.n[2], &r.n[3], &r.hour12, &r.n[4], &r.n[5], &r.day}[i]
	rule := [...]struct{ shortest, longest, least, most int }{
		{4, 4, 0, 9999}, {2, 2, 0, 99}, {1, 2, 1, 12}, {1, 2, 1, 31}, {1, 2, 0, 23}, {1, 2, 1, 12}, {1, 2, 0, 59}, {1, 2, 0, 61}, {1, 3, 1, 366},
	}[i]
	for width := rule.longest; width >= rule.shortest; width-- {
		after := c
		n, length := after.digits(width)
		if length != width || n < rule.least || n > rule.most {
			continue
		}
		if *into = n; directive == 'y' {
			*into = 1969 + (n+31)%100
		}
		if out, rest, ok := r.match(after, format); ok {
			return out, rest, true
		}
	}
	return r, c, false
}

func (c *cursor) name(name string, short bool) bool {
	if short {
		name = name[:3]
	}
	return c.word(name)
}

func (c *cursor) word(word string) bool {
	found := len(*c) >= len(word) && strings.EqualFold(string((*c)[:len(word)]), word)
	if found {
		*c = (*c)[len(word):]
	}
	return found
}
