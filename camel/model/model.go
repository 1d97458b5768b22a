// Package model asks language models for text, or for JSON that fits a schema.
//
// [Endpoint] speaks to Anthropic, Gemini and any OpenAI-compatible service. [Script] stands in for
// a model in tests and demonstrations.
package model

import (
	"context"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A Model answers one request at a time, and keeps nothing between them.
type Model interface {
	// Complete returns the model's reply. The error is [ErrRefused] if the model would not give one.
	Complete(ctx context.Context, request Request) (string, error)
}

// ErrRefused says that the model, or its provider's filter, declined to answer.
var ErrRefused = errors.New("the model declined to answer")

// A Request is a conversation that ends with a turn of the user's.
type Request struct {
	System   string
	Messages []Message
	// Schema, unless empty, is the JSON Schema of an object, which the reply is to be. No provider enforces
	// all of JSON Schema, so also state it in System, and validate the reply.
	Schema jsontext.Value
}

// The roles in a conversation.
const (
	User      = "user"
	Assistant = "assistant"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Func makes a Model of a function.
type Func func(ctx context.Context, request Request) (string, error)

// Complete calls f.
func (f Func) Complete(ctx context.Context, request Request) (string, error) { return f(ctx, request) }

// Script returns a model that gives these replies in order, whatever it is asked.
func Script(replies ...string) Model {
	var mu sync.Mutex
	return Func(func(context.Context, Request) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if len(replies) == 0 {
			return "", errors.New("the scripted model has no reply left")
		}
		reply := replies[0]
		replies = replies[1:]
		return reply, nil
	})
}
