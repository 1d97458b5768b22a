// Package watchdog turns a panic or a stall into an error, so that a hook always answers in time.
package watchdog

import (
	"fmt"
	"time"
)

// Within returns what work returns, or an error that names the task if it panics or outlasts
// the deadline. Late work is abandoned, not stopped: the process is expected to exit.
func Within[T any](deadline time.Duration, task string, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("internal error while %s: %v", task, cause)}
			}
		}()
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-time.After(deadline):
		var none T
		return none, fmt.Errorf("gave up %s after %v", task, deadline)
	}
}
