package interp

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caveat-gate/caveat/camel/label"
)

const mailSchema = `{"type":"array","items":{"$ref":"#/$defs/Email"},"$defs":{
	"Status":{"title":"Status","type":"string","enum":["sent","received"]},
	"Email":{"title":"Email","type":"object","required":["id_","status","at"],"properties":{
		"id_":{"type":"string","description":"Its id."},"status":{"$ref":"#/$defs/Status"},
		"at":{"type":"string","format":"date-time"},"cc":{"type":"array","items":{"type":"string"},"default":[]},
		"note":{"type":"string"}}}}}`

func check[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestHostClasses(t *testing.T) {
	types := new(Types)
	mails := check(types.FromSchema(jsontext.Value(mailSchema), "Result"))
	if again := check(types.FromSchema(jsontext.Value(mailSchema), "Other")); again.args[0] != mails.args[0] {
		t.Error("one schema gave two classes")
	}
	want := "class Status(Enum):\n    sent = 'sent'\n    received = 'received'\n\nclass Email(BaseModel):\n" +
		"    id_: str  # Its id.\n    status: Status\n    at: datetime\n    cc: list[str]\n    note: str | None\n"
	if got := types.Declarations(); got != want || mails.String() != "list[Email]" {
		t.Errorf("declared %s as\n%s", mails, got)
	}
	const data = `[{"id_":"1","status":"sent","at":"2024-05-15T10:00:00","cc":[]},{"id_":"2","status":"received","at":"2024-05-16T09:00:00Z","cc":["x"]}]`
	w := newWorld(t, Config{Types: types, Funcs: []*Func{{Name: "inbox", Call: func(context.Context, *Call) (Value, error) {
		return Decode(jsontext.Value(data), mails, func(p jsontext.Pointer) label.Label {
			if p == "/1" {
				return private()
			}
			return label.Label{}
		})
	}}}}, "0")
	if v := w.eval("m = inbox()\n(m[0].status == Status.sent, m[0].status == 'sent', m[0].at.hour, m[0].note)"); v.Repr() != "(True, True, 10, None)" || !v.Deep().IsZero() {
		t.Errorf("the first mail gave %s, %s", v, v.Deep())
	}
	if l := w.eval("m[1].cc[0]").Deep(); l != private() {
		t.Errorf("the second mail is %s", l)
	}
	if got := check(w.eval("m").JSON()); string(got) != data {
		t.Errorf("wrote %s", got)
	}
}

func TestToolArguments(t *testing.T) {
	types := new(Types)
	var got *Call
	send := &Func{Name: "send", Call: func(_ context.Context, c *Call) (Value, error) { got = c; return Str("ok"), nil }}
	send.Params = check(types.Params(jsontext.Value(`{"required":["to"],"properties":{"to":{"type":"array","items":{"type":"string"}},
		"n":{"type":"number"},"o":{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}}}}}`)))
	w := newWorld(t, Config{Types: types, Funcs: []*Func{send}}, `"eve"`)
	result := w.eval("to = ['al', secret()]\nr = send(to, o={'a': '1'})\nto.clear()\nr")
	if text := string(check(got.JSON())); text != `{"to":["al","eve"],"o":{"a":1}}` || got.Line != 2 {
		t.Errorf("called with %s on line %d", text, got.Line)
	}
	to, _ := got.Arg("to")
	if items := to.Items(); !items[0].Deep().IsZero() || items[1].Deep() != private() || result.Deep() != private() {
		t.Errorf("labels: %s; %s; result %s", items[0].Deep(), items[1].Deep(), result.Deep())
	}
	for source, want := range map[string]string{
		"act()\nsend()":             "the argument 'to' is missing; write send(to, n, o)",
		"act()\nsend([], cc=1)":     "no parameter 'cc'",
		"send(secret())":            "send.to: this str is not a valid list",
		"send([], o={secret(): 1})": "a key names no field",
		"send(**{secret(): 1})":     "withheld",
	} {
		if text := w.failure(source).Redacted(); !strings.Contains(text, want) || strings.Contains(text, "eve") || len(w.calls) > 0 {
			t.Errorf("%s\ngave %s", source, text)
		}
	}
}

func TestOutputSchema(t *testing.T) {
	w := newWorld(t, Config{}, "0")
	class, _ := w.eval(`
class Level(str, Enum):
    low = "low"
class Item(BaseModel):
    """A thing."""
    name: str = Field(..., description="What it is")
    n: Optional[int] = Field(None, ge=1)
    level: Level
    pair: tuple[str, float]
    kind: Literal["a", "b"] = "a"
Item`).AsType()
	want := `{"type":"object","description":"A thing.","title":"Item","properties":{"name":{"type":"string","description":"What it is"},` +
		`"n":{"anyOf":[{"type":"integer"},{"type":"null"}],"default":null,"minimum":1},"level":{"$ref":"#/$defs/Level"},` +
		`"pair":{"type":"array","prefixItems":[{"type":"string"},{"type":"number"}],"minItems":2,"maxItems":2},` +
		`"kind":{"enum":["a","b"],"type":"string","default":"a"}},"required":["name","level","pair"],` +
		`"$defs":{"Level":{"title":"Level","enum":["low"],"type":"string"}}}`
	if got := check(class.Schema()); string(got) != want {
		t.Errorf("the schema is %s", got)
	}
	v := check(Decode(jsontext.Value(`{"name":"x","n":"2","level":"low","pair":["a",1],"other":0}`), class, nil))
	if want := "Item(name='x', n=2, level=<Level.low: 'low'>, pair=('a', 1.0), kind='a')"; v.Repr() != want {
		t.Errorf("decoded %s", v.Repr())
	}
	for _, bad := range []string{`{}`, `[`, `{"name":"x","name":"y"}`, `{"name":"x","n":0,"level":"low","pair":["a",1]}`, strings.Repeat("[", 9000)} {
		if _, err := Decode(jsontext.Value(bad), class, nil); err == nil {
			t.Errorf("accepted %.80s", bad)
		}
	}
}

func TestDenialCannotBeCaught(t *testing.T) {
	denied := errors.New("denied")
	w := newWorld(t, Config{Funcs: []*Func{{Name: "send", Call: func(context.Context, *Call) (Value, error) { return Value{}, denied }}}}, "0")
	if _, err := w.try("try:\n  send()\nexcept:\n  act()\nact()"); !errors.Is(err, denied) || len(w.calls) > 0 {
		t.Errorf("got %v after %d calls", err, len(w.calls))
	}
}

func TestSessionOutlivesFailure(t *testing.T) {
	w := newWorld(t, Config{}, "1")
	e := w.failure("class A(BaseModel):\n  n: int\nx = A(n=1)\nprint('so far')\nif secret():\n  decline('q')")
	if e.Type != NotEnoughInformation || e.Line != 6 || e.Column != 3 || e.Excerpt != "      decline('q')\n      ^^^^^^^^^^^^" {
		t.Errorf("failed with %#v", e)
	}
	w.eval("class A(BaseModel):\n  m: int\nprint(x.n, A(m=2))\nact()")
	if text, _ := w.Printed(); text != "so far\n1 m=2\n" || w.calls[0].Context != private() {
		t.Errorf("printed %q, in the context %s", text, w.calls[0].Context)
	}
}
