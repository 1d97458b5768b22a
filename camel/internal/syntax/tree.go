// Package syntax parses the subset of Python that plans are written in. What it
// refuses, it names together with what to write instead.
package syntax

import "fmt"

const (
	// MaxSource is far above any reply of a model.
	MaxSource = 1 << 20
	// MaxNesting bounds brackets and blocks, as CPython does.
	MaxNesting = 200
	// MaxHeight bounds chains such as a+b+c and elif, which nest only in the
	// tree. Later stages recurse over it, and Go cannot recover from overflow.
	MaxHeight = 2000
)

// Span is a range of bytes in the source.
type Span struct{ Start, End int }

// Error is a reason to refuse a plan.
type Error struct {
	Span
	Message string
}

// Node is a statement or an expression. Its Kind says what Text and Kids hold.
type Node struct {
	Span
	Text   string
	Kids   []*Node
	Kind   Kind
	height int32
}

// Kind is a kind of Node.
type Kind uint8

// The comments give Text, then Kids. A kid marked ? may be nil.
const (
	Name      Kind = iota // the name
	Constant              // None, True or False
	Integer               // its digits, with any base prefix
	Float                 // its digits
	String                // its value
	FString               // ; String or Formatted...
	Formatted             // the conversion; value, FString spec?
	List                  // ; items...
	Tuple                 // ; items...
	Set                   // ; items...
	Dict                  // ; Pair or Spread...
	Pair                  // ; key, value
	Star                  // ; value
	Spread                // ; value, as in **value
	Loop                  // list, set, dict or generator; element, Clause...
	Clause                // ; target, iterable, filters...
	Attribute             // the name; value
	Index                 // ; value, index
	Slice                 // ; start?, stop?, step?
	Call                  // ; callee, arguments...
	Keyword               // the name; value
	Unary                 // the operator; value
	Binary                // the operator; left, right
	Logical               // and or or; left, right
	Compare               // ; first, Against...
	Against               // the operator; value
	Ternary               // ; test, then, else
	Walrus                // ; Name, value
	Lambda                // ; body, Name...

	Block     // ; statements...
	Assign    // ; value, targets...
	Annotated // ; target, annotation, value?
	Augmented // the operator; target, value
	If        // ; test, Block, Block?
	For       // ; target, iterable, Block, Block?
	Break
	Continue
	Pass
	Raise  // ; value?
	Assert // ; test, message?
	Delete // ; targets...
	Try    // ; Block, else Block?, Except...
	Except // ; type?, Name?, Block
	Class  // the name; Block, decorator?, bases...
	Import // the module after from, if any; Alias...
	Alias  // what is imported; Name that it gets
)

// IsExpression tells an expression from a statement.
func (n *Node) IsExpression() bool { return n.Kind < Block }

// Walk visits n and, while visit returns true, the nodes under it.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.Kids {
			kid.Walk(visit)
		}
	}
}

// Parse returns a Block. Lines must end in a bare line feed.
func Parse(source string) (block *Node, err *Error) {
	if len(source) > MaxSource {
		return nil, &Error{Message: fmt.Sprintf("the plan is longer than %d bytes; write a shorter one", MaxSource)}
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			block, err = nil, r
		default:
			panic(r)
		}
	}()
	p := &parser{lexer: lexer{src: source, lineStart: true}}
	p.checkText()
	p.next()
	return p.statements(eof), nil
}

// Height is the length of the longest path down from n, counting each clause of
// a comprehension and each link of a comparison as a level, as running them does.
func (n *Node) Height() int { return int(n.height) + 1 }
