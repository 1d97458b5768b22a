package interp

// Rules tells a planner how plans differ from Python.
const Rules = `The language is a subset of Python 3.12.

- Statements: assignment, if/elif/else, for (with break, continue and else), raise, assert, try/except, del of an item,
  pass and class. There is no while, def, return, with, finally or match.
- Expressions are as in Python, with f-strings, slices, comprehensions, generators and lambdas. A lambda cannot change
  anything. zip, enumerate, reversed, map and filter give lists. Write next(x for x in items if ...) with the generator in place.
- Builtins: abs all any bool chr dict divmod enumerate filter float format getattr hasattr int isinstance len list map max min next
  ord pow print range repr reversed round set sorted str sum tuple type zip, the usual exceptions, and the usual methods of
  str, list, dict and set.
- Already defined: BaseModel, Field, EmailStr, NaiveDatetime, dataclass, Enum, Optional, Union, Literal, Any, datetime, date,
  time, timedelta, timezone and NotEnoughInformationError. Nothing else can be imported, so there is no re, json or math.
- A class derives from BaseModel and holds only fields: "name: type", with a default or Field(description="...") if you like.
  It has no methods or validators. Read a field as value.name.
- There is no clock (no now or today), no file and no network, except through the tools.
- All that a try block reads counts as a condition of the calls in it, as an if's test does. Keep try blocks short.
`
