package mcp

import (
	"sync"
	"time"
)

// mostWaiting bounds what clients can make the proxy remember. Past it, the oldest entry lapses.
const mostWaiting = 4096

// waiting holds values that can each be taken once, until they lapse.
type waiting[T any] struct {
	// lapse, unless nil, is given each value that nobody took.
	lapse func(T)

	mu      sync.Mutex
	entries map[string]waiter[T]
}

type waiter[T any] struct {
	value   T
	expires time.Time
}

func (w *waiting[T]) put(key string, value T, life time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.entries == nil {
		w.entries = map[string]waiter[T]{}
	}
	w.drop(key)
	oldest, now := "", time.Now()
	for key, entry := range w.entries {
		if now.After(entry.expires) {
			w.drop(key)
		} else if oldest == "" || entry.expires.Before(w.entries[oldest].expires) {
			oldest = key
		}
	}
	if len(w.entries) >= mostWaiting {
		w.drop(oldest)
	}
	w.entries[key] = waiter[T]{value, now.Add(life)}
}

func (w *waiting[T]) take(key string) (value T, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry, found := w.entries[key]
	if !found || time.Now().After(entry.expires) {
		w.drop(key)
		return value, false
	}
	delete(w.entries, key)
	return entry.value, true
}

// clear lets every value lapse.
func (w *waiting[T]) clear() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key := range w.entries {
		w.drop(key)
	}
}

func (w *waiting[T]) drop(key string) {
	if entry, found := w.entries[key]; found && w.lapse != nil {
		w.lapse(entry.value)
	}
	delete(w.entries, key)
}
