package server

import (
	"sync"
	"time"
)

// Requests a second, on each replica. Either may come in bursts of [burst].
const (
	callerRate   = 1000
	strangerRate = 20
	burst        = 10 * time.Second
	// maxBuckets bounds the memory that many addresses can take.
	maxBuckets = 100_000
)

// A limiter keeps, for each key, the time at which its allowance will be whole again.
type limiter struct {
	sync.Mutex
	whole map[string]time.Time
}

func (l *limiter) allow(key string, rate int) bool {
	l.Lock()
	defer l.Unlock()
	if l.whole == nil || len(l.whole) >= maxBuckets {
		l.whole = map[string]time.Time{}
	}
	now := time.Now()
	owed := max(l.whole[key].Sub(now), 0) + time.Second/time.Duration(rate)
	if owed > burst {
		return false
	}
	l.whole[key] = now.Add(owed)
	return true
}
