package caveat

import (
	"sync"

	"github.com/caveat-gate/caveat/internal/policy"
	"github.com/caveat-gate/caveat/receipt"
)

// mostRunning is far more calls than run at once. Those that never get a result are forgotten with it.
const mostRunning = 4096

// running remembers the calls that this gate has let through, so that a result is read by the policy
// that judged its call, and needs no second look at the settings or the log.
type running struct {
	mutex sync.Mutex
	calls map[[2]string]runningCall
}

type runningCall struct {
	rules  *policy.Policy
	threat receipt.Threat
}

func (r *running) begin(call *receipt.Body, rules *policy.Policy) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.calls == nil || len(r.calls) == mostRunning {
		r.calls = map[[2]string]runningCall{}
	}
	r.calls[[2]string{call.Session, call.Call}] = runningCall{rules, call.Threat}
}

// end forgets the call that a receipt names, and returns it if it was remembered.
func (r *running) end(about *receipt.Body) (runningCall, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	key := [2]string{about.Session, about.Call}
	call, known := r.calls[key]
	delete(r.calls, key)
	return call, known
}
